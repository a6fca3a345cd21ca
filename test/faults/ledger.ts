import type { Caller } from '../support/calls';
import { numbersOf, setting } from '../support/farm';
import { sleep, times } from '../support/helpers';

const WRITERS = 8;

/**
 * Writers that each count upward in two keys at once, by checked commits, and in a third by plain sets.
 * Whatever goes wrong, the pair must agree, and no key may fall behind what was acknowledged.
 */
export class Ledger {
  readonly statuses = new Set<number>();
  acknowledged = 0;
  private readonly floors: Record<string, number> = {};
  private running = false;
  private writers: Promise<unknown>;
  private sequence = 0;

  start(call: Caller, padding = '') {
    this.running = true;
    this.writers = times(WRITERS, async (writer) => {
      while (this.running) {
        const number = ++this.sequence;
        const keys = writer % 2 ? [`left${writer}`, `right${writer}`] : [`plain${number % 50}-${writer}`];
        const Set = setting(Object.fromEntries(keys.map((key) => [key, `${number}${padding}`])));
        const request =
          writer % 2 ? call('commit', { Set, Checks: [{ SessionKey: 'never-set' }] }) : call('set', Set[0]);
        const { status } = await request.catch(() => ({ status: 0 }));
        this.statuses.add(status);
        if (status !== 200) await sleep(20);
        else for (const key of keys) [this.floors[key], this.acknowledged] = [number, this.acknowledged + 1];
      }
    });
  }

  async stop() {
    this.running = false;
    await this.writers;
  }

  async audit(call: Caller) {
    const stored: Record<string, number> = {};
    for (let After = ''; After !== undefined;) {
      const { Items, Next } = (await call('list', { After })).response;
      Object.assign(stored, numbersOf(Items));
      After = Next;
    }
    expect(Object.entries(this.floors).filter(([key, floor]) => !(stored[key] >= floor))).toEqual([]);
    for (let writer = 1; writer < WRITERS; writer += 2)
      expect(stored[`left${writer}`]).toBe(stored[`right${writer}`]);
    expect(stored['never-set']).toBeUndefined();
  }
}
