import type { Waiter } from './waiter';

const STEP_BACK_AFTER = { turns: 4, ms: 500 };

/** Who waits for one lock on this instance, in order of arrival. Neighbouring readers share a turn. */
export class LockQueue {
  private streak = { turns: 0, since: performance.now() };
  private readonly waiting = new Map<Waiter, { readOnly: boolean }>();
  private readonly turn = new Set<Waiter>();
  private turnIsShared = false;

  get isEmpty(): boolean {
    return this.turn.size === 0;
  }

  hasTurn(waiter: Waiter): boolean {
    return this.turn.has(waiter);
  }

  isBehindReadersOnly(waiter: Waiter): boolean {
    return this.turnIsShared && this.waiting.keys().next().value === waiter;
  }

  /**
   * This instance's waiters hear of a release first, so a busy instance would keep the lock among them
   * for good. Now and then this says to leave it free for the others.
   */
  shouldStepBack(): boolean {
    const { turns, since } = this.streak;
    const due = turns >= STEP_BACK_AFTER.turns && performance.now() - since >= STEP_BACK_AFTER.ms;
    if (due) this.streak = { turns: 0, since: performance.now() };
    return due;
  }

  join(waiter: Waiter, readOnly: boolean): void {
    this.waiting.set(waiter, { readOnly });
    this.advance();
  }

  leave(waiter: Waiter): void {
    this.waiting.delete(waiter);
    if (this.turn.delete(waiter)) this.streak.turns++;
    for (const next of this.advance()) next.wake();
  }

  private advance(): Waiter[] {
    const advanced: Waiter[] = [];
    for (const [waiter, { readOnly }] of this.waiting) {
      if (this.turn.size > 0 && !(readOnly && this.turnIsShared)) break;
      this.turnIsShared = readOnly;
      this.waiting.delete(waiter);
      this.turn.add(waiter);
      advanced.push(waiter);
    }
    return advanced;
  }
}
