import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from './store';

const ROWS_PER_STEP = 100;
/** Rests this many times as long as it worked, which leaves the database to the callers. */
const REST_FACTOR = 4;

export interface SweepReport {
  swept(rows: number): void;
  failed(error: unknown): void;
}

/** Frees the space of expired rows. No answer depends on it: they are gone for callers already. */
export async function sweep(store: Store, signal?: AbortSignal): Promise<number> {
  let swept = 0;
  let began = performance.now();
  for await (const rows of store.walk(ROWS_PER_STEP)) {
    const expired = rows.filter(({ size }) => size === null);
    if (expired.length > 0) await store.removeExpired(expired);
    swept += expired.length;
    await sleep(Math.min(1000, REST_FACTOR * (performance.now() - began)), undefined, { signal });
    began = performance.now();
  }
  return swept;
}

/** Sweeps now and after each interval, until aborted. */
export async function keepSweeping(
  store: Store,
  seconds: number,
  report: SweepReport,
  signal: AbortSignal,
): Promise<void> {
  const failed = (error: unknown): void => {
    if (!signal.aborted) report.failed(error);
  };
  while (!signal.aborted) {
    await sweep(store, signal).then((rows) => report.swept(rows), failed);
    await sleep(seconds * 1000, undefined, { signal }).catch(failed);
  }
}
