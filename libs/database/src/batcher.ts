import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '#protocol';
import { DatabaseError } from './database-error';

export interface BatchPlan<Job, Result> {
  /** One result for each job, in order. */
  run(jobs: Job[]): Promise<Result[]>;
  /** In rows; 1 if not given. */
  weigh?(job: Job): number;
  /** Jobs under one name wait for the same row, so they stay together when a batch is taken apart. */
  rowOf?(job: Job): string;
}

interface Entry<Job, Result> {
  job: Job;
  weight: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** A batch that has run this long no longer holds the next one back. */
const STALL_MS = 100;
const MOST_IN_FLIGHT = 4;

/**
 * Jobs that arrive while one batch is in flight share the next. Nothing waits for a timer, so a
 * lone job starts at once, and no job joins a batch that has begun.
 */
export class Batcher<Job, Result> {
  private queue: Entry<Job, Result>[] = [];
  private queuedWeight = 0;
  private inFlight = 0;
  private holding = false;

  constructor(private readonly plan: BatchPlan<Job, Result>) {}

  get queued(): number {
    return this.queuedWeight;
  }

  add(job: Job): Promise<Result> {
    if (this.queuedWeight >= LIMITS.rows.queued) {
      return Promise.reject(new DatabaseError('unavailable', 'too much work is queued'));
    }
    return new Promise((resolve, reject) => {
      const weight = this.plan.weigh?.(job) ?? 1;
      this.queue.push({ job, weight, resolve, reject });
      this.queuedWeight += weight;
      this.schedule();
    });
  }

  private schedule(): void {
    if (this.holding || this.queue.length === 0 || this.inFlight === MOST_IN_FLIGHT) return;
    this.holding = true;
    // After the event loop has read every socket that is ready.
    setImmediate(() => void this.runNext());
  }

  private async runNext(): Promise<void> {
    let stalled = false as boolean;
    const timer = setTimeout(() => {
      [stalled, this.holding] = [true, false];
      this.schedule();
    }, STALL_MS);
    this.inFlight++;
    const batch = this.take(LIMITS.rows.perBatch);
    if (batch.length > 0) await this.settle(batch, performance.now() + LIMITS.timeout.database * 1000);
    this.inFlight--;
    clearTimeout(timer);
    if (!stalled) this.holding = false;
    this.schedule();
  }

  private take(most: number): Entry<Job, Result>[] {
    let [count, weight] = [0, 0];
    for (const entry of this.queue) {
      if (count > 0 && weight + entry.weight > most) break;
      count++;
      weight += entry.weight;
    }
    this.queuedWeight -= weight;
    return this.queue.splice(0, count);
  }

  private async settle(batch: Entry<Job, Result>[], deadline: number): Promise<void> {
    try {
      const results = await this.plan.run(batch.map(({ job }) => job));
      batch.forEach((entry, index) => entry.resolve(results[index] as Result));
    } catch (error) {
      const failure = error instanceof DatabaseError ? error.failure : undefined;
      const inTime = performance.now() < deadline;
      // These two were rolled back, so the jobs can run again, apart from the one at fault.
      if (failure === 'refused' && batch.length > 1) {
        await this.settle(batch.splice(0, batch.length >> 1), deadline);
        await this.settle(batch, deadline);
      } else if (failure === 'blocked' && inTime) {
        await sleep(Math.random() * 10);
        await Promise.all(this.byRow(batch).map((part) => this.settle(part, deadline)));
      } else {
        // What queued behind a batch that timed out would only wait as long again.
        const behind = inTime || failure === 'blocked' ? [] : this.take(Infinity);
        for (const entry of [...batch, ...behind]) entry.reject(error);
      }
    }
  }

  private byRow(batch: Entry<Job, Result>[]): Entry<Job, Result>[][] {
    const groups = new Map<string | undefined, Entry<Job, Result>[]>();
    for (const entry of batch) {
      const row = this.plan.rowOf?.(entry.job);
      if (!groups.get(row)?.push(entry)) groups.set(row, [entry]);
    }
    return [...groups.values()];
  }
}
