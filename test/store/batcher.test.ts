import { Batcher, DatabaseError } from '#database';
import { LIMITS } from '#protocol';
import { sleep, times } from '../support/helpers';

describe('a batcher', () => {
  it('never lets a job join a batch that has begun', async () => {
    const batches = [];
    const batcher = new Batcher<number, number>({ run: (jobs) => (batches.push(jobs), sleep(30, jobs)) });
    const first = times(2, (job) => batcher.add(job));
    await sleep(10);
    await Promise.all([first, batcher.add(2), batcher.add(3)]);
    expect(batches).toEqual([
      [0, 1],
      [2, 3],
    ]);
  });

  it('does not run again a batch whose outcome is unknown', async () => {
    const run = jest.fn(() => Promise.reject(new DatabaseError('unavailable', 'connection lost')));
    const batcher = new Batcher({ run });
    const outcomes = await Promise.allSettled([batcher.add(1), batcher.add(2)]);
    expect([outcomes.map(({ status }) => status), run.mock.calls.length]).toEqual([
      ['rejected', 'rejected'],
      1,
    ]);
  });

  it('sets aside the jobs for a held row, so that later batches do not wait for it', async () => {
    let isHeld = true;
    const mixed = [];
    const run = async (jobs: string[]) => {
      if (!isHeld || !jobs.includes('held')) return jobs;
      if (jobs.includes('free')) mixed.push(jobs);
      await sleep(20);
      throw new DatabaseError('blocked', 'lock timeout');
    };
    const batcher = new Batcher<string, string>({ run, rowOf: (job) => job });
    const waiting = [];
    for (let round = 0; round < 10; round++) {
      waiting.push(batcher.add('held'));
      await batcher.add('free').then(() => sleep(round === 0 ? 100 : 5));
    }
    isHeld = false;
    expect([await Promise.all(waiting), mixed.length, batcher.queued]).toEqual([
      Array(10).fill('held'),
      1,
      0,
    ]);
  });

  it.each([-1, 0, 1, 9 * LIMITS.rows.queued])(
    'refuses what is past its bound, at the bound plus %d',
    async (excess) => {
      const batcher = new Batcher<number, number>({
        run: (jobs) => Promise.resolve(jobs),
        weigh: (rows) => rows,
      });
      const jobs = [
        LIMITS.rows.queued - 2,
        ...Array(Math.min(excess + 2, 1000)).fill(Math.ceil(excess / 1000) || 1),
      ];
      const outcomes = await Promise.allSettled(jobs.map((rows) => batcher.add(rows)));
      expect(outcomes.some(({ status }) => status === 'rejected')).toBe(excess > 0);
    },
  );
});
