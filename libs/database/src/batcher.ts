import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '#protocol';
import { DatabaseError } from './database-error';

export interface BatchPlan<Job, Result> {
  /** One result for each job, in order. Its database work is `batched`. */
  run(jobs: Job[]): Promise<Result[]>;
  /** In rows; 1 if not given. */
  weigh?(job: Job): number;
  /** Jobs under one name wait for the same row, so they stay together when a batch is taken apart. */
  rowOf?(job: Job): string;
}

interface Entry<Job, Result> {
  job: Job;
  weight: number;
  /** When it is too late to begin. */
  deadline: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** A batch that has run this long no longer holds the next one back. */
const STALL_MS = 100;
const MOST_IN_FLIGHT = 4;
const HELD_ROW_PAUSE_MS = 10;

/**
 * Jobs that arrive while one batch is in flight share the next. Nothing waits for a timer, so a
 * lone job starts at once, and no job joins a batch that has begun.
 */
export class Batcher<Job, Result> {
  private readonly queue: Entry<Job, Result>[] = [];
  /** Jobs for rows that someone else holds. They wait apart, where they delay no others. */
  private readonly held = new Map<string | undefined, Entry<Job, Result>[]>();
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
      const lane = this.held.size > 0 ? this.held.get(this.plan.rowOf?.(job)) : undefined;
      (lane ?? this.queue).push({
        job,
        weight,
        deadline: performance.now() + LIMITS.timeout.database * 1000,
        resolve,
        reject,
      });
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
    await this.settle(this.take(this.queue, LIMITS.rows.perBatch));
    this.inFlight--;
    clearTimeout(timer);
    if (!stalled) this.holding = false;
    this.schedule();
  }

  private take(lane: Entry<Job, Result>[], most: number): Entry<Job, Result>[] {
    let [count, weight] = [0, 0];
    for (const entry of lane) {
      if (count > 0 && weight + entry.weight > most) break;
      count++;
      weight += entry.weight;
    }
    this.queuedWeight -= weight;
    return lane.splice(0, count);
  }

  private async settle(entries: Entry<Job, Result>[]): Promise<void> {
    const batch = withoutLate(entries);
    if (batch.length === 0) return;
    try {
      const results = await this.plan.run(batch.map(({ job }) => job));
      batch.forEach((entry, index) => entry.resolve(results[index] as Result));
    } catch (error) {
      const failure = error instanceof DatabaseError ? error.failure : undefined;
      // The first two were rolled back, so the jobs can run again, apart from the one at fault.
      if (failure === 'refused' && batch.length > 1) {
        await this.settle(batch.splice(0, batch.length >> 1));
        await this.settle(batch);
      } else if (failure === 'blocked') await this.findHeldRows(batch);
      else for (const entry of batch) entry.reject(error);
    }
  }

  private async findHeldRows(batch: Entry<Job, Result>[]): Promise<void> {
    const groups = new Map<string | undefined, Entry<Job, Result>[]>();
    for (const entry of batch) {
      const row = this.plan.rowOf?.(entry.job);
      if (!groups.get(row)?.push(entry)) groups.set(row, [entry]);
    }
    if (groups.size === 1) {
      this.setAside([...groups.keys()][0], batch);
      return;
    }
    // Two at a time: one may wait for the held row while the other gets the rest done.
    const remaining = groups.values();
    const work = async (): Promise<void> => {
      for (const group of remaining) await this.settle(group);
    };
    await Promise.all([work(), work()]);
  }

  private setAside(row: string | undefined, entries: Entry<Job, Result>[]): void {
    const wasIdle = this.held.size === 0;
    this.held.set(row, [...entries, ...(this.held.get(row) ?? [])]);
    for (const { weight } of entries) this.queuedWeight += weight;
    if (wasIdle) void this.retryHeldRows();
  }

  /** One row at a time, so that held rows never take more than one connection. */
  private async retryHeldRows(): Promise<void> {
    while (this.held.size > 0) {
      for (const row of this.held.keys()) {
        await sleep(Math.random() * HELD_ROW_PAUSE_MS);
        await this.settle(this.take(this.held.get(row) ?? [], LIMITS.rows.perBatch));
        this.dropLateHeldJobs();
      }
    }
  }

  private dropLateHeldJobs(): void {
    for (const [row, lane] of this.held) {
      const waiting = withoutLate(this.take(lane, Infinity));
      if (waiting.length > 0) this.setAside(row, waiting);
      else this.held.delete(row);
    }
  }
}

/** Refuses the jobs that have waited too long, and gives the others. */
function withoutLate<Job, Result>(entries: Entry<Job, Result>[]): Entry<Job, Result>[] {
  const now = performance.now();
  return entries.filter((entry) => {
    if (entry.deadline < now)
      entry.reject(new DatabaseError('unavailable', 'waited too long for its turn or for a row'));
    return entry.deadline >= now;
  });
}
