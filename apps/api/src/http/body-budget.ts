import { LIMITS } from '#protocol';

/** What a socket hands over at once. */
const CHUNK_BYTES = 64 * 1024;

export interface Share {
  bytes: number;
  resume(): void;
}

/**
 * Bounds the bytes of large bodies in memory. It counts what has arrived, not what was announced, so
 * a sender who stalls holds little. Past the bound senders are paused, and TCP slows them down.
 */
export class BodyBudget {
  private used = 0;
  private readonly paused = new Set<Share>();
  /** One body may always go on, or a budget full of unfinished ones would never empty. */
  private overdrawn?: Share;

  get isExhausted(): boolean {
    return this.paused.size >= LIMITS.pausedBodies;
  }

  /** False if the sender must pause until `resume` is called. */
  take(share: Share, bytes: number): boolean {
    share.bytes += bytes;
    this.used += bytes;
    if (this.used <= LIMITS.bodyBytesInFlight || (this.overdrawn ??= share) === share) return true;
    this.paused.add(share);
    return false;
  }

  isPaused(share: Share): boolean {
    return this.paused.has(share);
  }

  release(share: Share): void {
    this.used -= share.bytes;
    share.bytes = 0;
    this.paused.delete(share);
    if (this.overdrawn === share) this.overdrawn = undefined;

    let room = LIMITS.bodyBytesInFlight - this.used;
    for (const next of this.paused) {
      if (room <= 0 && this.overdrawn) return;
      this.overdrawn ??= next;
      room -= CHUNK_BYTES;
      this.paused.delete(next);
      next.resume();
    }
  }
}
