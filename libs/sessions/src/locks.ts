import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS, Refusal } from '#protocol';
import type { Store } from '#store';
import { LockQueue } from './lock-queue';
import { type Lookout, POLL_MS } from './lookout';
import { lockRow, type Owner } from './owner';
import { type Listing, type ListQuery, lockNotHeld, type Values } from './values';
import type { Waiter } from './waiter';

type Opened = Listing & { LockId: string };

/** Long enough for another instance's poll to come round. */
const STEP_BACK_MS = 1.5 * POLL_MS.least;

/** One holder for each scope, across all instances. A lock is a row whose lifetime is the lease. */
export class Locks {
  private readonly queues = new Map<string, LockQueue>();

  constructor(
    private readonly store: Store,
    private readonly values: Values,
    private readonly lookout: Lookout,
  ) {}

  /** The lock is released again unless `deliver` succeeds in making the reply. */
  async acquire<T>(
    owner: Owner,
    lease: number,
    query: ListQuery,
    waiter: Waiter,
    deliver: (opened: Opened) => Promise<T>,
  ): Promise<T> {
    const LockId = randomUUID();
    let mayHold = false as boolean;
    const attempt = async (): Promise<true | undefined> => {
      // It stays true if the outcome of the write is unknown.
      mayHold = true;
      mayHold = await this.write(owner, null, LockId, lease);
      return mayHold || undefined;
    };
    try {
      await this.inTurn(owner, false, waiter, attempt);
      const reply = await deliver({ LockId, ...(await this.open(owner, query)) });
      if (waiter.ending === 'disconnected') throw notObtained(waiter);
      return reply;
    } catch (error) {
      // No one will learn this LockId. If the release fails too, the lease frees the lock.
      if (mayHold) this.release(owner, LockId).catch(() => undefined);
      throw error;
    }
  }

  async renew(owner: Owner, LockId: string, lease: number, query: ListQuery): Promise<Opened> {
    if (!(await this.write(owner, LockId, LockId, lease))) throw lockNotHeld();
    return { LockId, ...(await this.open(owner, query)) };
  }

  /** Takes no lock: it reads a state in which no one held it. */
  async readWhenFree(owner: Owner, query: ListQuery, waiter: Waiter): Promise<Listing> {
    const listing = await this.inTurn(owner, true, waiter, async () => {
      const { listing, guardFound } = await this.values.listBeside(lockRow(owner.scope), owner, query);
      return guardFound ? undefined : listing;
    });
    await this.values.touch(owner);
    return listing;
  }

  release(owner: Owner, LockId: string): Promise<void> {
    return this.values.commit(owner, { LockId });
  }

  /** Deletes every value. It takes the lock from any holder, so that no one reads or writes back a remnant. */
  async abandon(owner: Owner): Promise<void> {
    const held = { ...lockRow(owner.scope), value: randomUUID() };
    await this.store.commit({ userId: owner.userId, sets: [{ ...held, lifetime: LIMITS.lease.default }] });
    try {
      await this.values.clear(owner);
    } finally {
      await this.store.commit({ userId: owner.userId, checks: [held], deletes: [held] });
    }
  }

  private async open(owner: Owner, query: ListQuery): Promise<Listing> {
    // First, so that nothing which the holder is shown can pass its retention period under them.
    await this.values.touch(owner);
    return this.values.list(owner, query);
  }

  private async write(
    { scope, userId }: Owner,
    expected: string | null,
    value: string,
    lifetime: number,
  ): Promise<boolean> {
    const row = lockRow(scope);
    const outcome = await this.store.commit({
      userId,
      checks: [{ ...row, value: expected }],
      sets: [{ ...row, value, lifetime }],
    });
    return outcome.kind === 'done';
  }

  /** Waits for this waiter's turn, then tries each time that the lock may have come free. */
  private async inTurn<T>(
    { scope }: Owner,
    readOnly: boolean,
    waiter: Waiter,
    attempt: () => Promise<T | undefined>,
  ): Promise<T> {
    const queue = this.queues.get(scope) ?? new LockQueue();
    this.queues.set(scope, queue);
    queue.join(waiter, readOnly);
    try {
      while (!queue.hasTurn(waiter)) {
        await waiter.sleep();
        // Readers hold no lock, so they are no reason to refuse the waiter behind them untried.
        if (waiter.ending === 'timeout' && queue.isBehindReadersOnly(waiter)) break;
        if (waiter.ending) throw notObtained(waiter);
      }
      return await this.lookout.during(
        lockRow(scope),
        waiter,
        ({ value }) => value === null,
        async () => {
          for (let result = await attempt(); ; result = await attempt()) {
            if (result !== undefined) return result;
            await waiter.sleep();
            if (queue.shouldStepBack()) await sleep(STEP_BACK_MS);
            if (waiter.ending) throw notObtained(waiter);
          }
        },
      );
    } finally {
      queue.leave(waiter);
      if (queue.isEmpty) this.queues.delete(scope);
    }
  }
}

function notObtained({ ending }: Waiter): Refusal {
  if (ending === 'shutdown') return new Refusal('unavailable', 'The service is stopping');
  return new Refusal(
    'locked',
    ending === 'timeout' ? 'The lock was still held when Wait ran out' : 'The caller left',
  );
}
