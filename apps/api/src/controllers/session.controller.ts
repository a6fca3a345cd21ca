import { LIMITS } from '#protocol';
import { Locks, Values } from '#sessions';
import { type Call, Validated } from '../calls/call';
import { CallController, Endpoint } from '../docs/endpoint.decorator';
import { LISTING } from '../docs/schemas';
import { CallRequest } from '../dto/call.dto';
import { LockRequest, UnlockRequest } from '../dto/lock.dto';

const NOT_HELD = '`LockId` is not held: it was released, or its lease ran out.';

@CallController('Whole sessions')
export class SessionController {
  constructor(
    private readonly values: Values,
    private readonly locks: Locks,
  ) {}

  @Endpoint('lock', {
    summary: 'Lock the session and read it',
    description:
      'One holder at a time, across all instances. Close it with `commit` or `unlock`. It restarts the retention period.',
    request: LockRequest,
    examples: {
      'This browser session, to change it': { Lease: 30 },
      "The user's values, to read them": { ReadOnly: true, SavePerUser: true },
    },
    response: { 'LockId?': { type: 'string', description: 'Absent with `ReadOnly`.' }, ...LISTING },
    refusals: {
      409: NOT_HELD,
      423: 'The lock was still held when `Wait` ran out.',
      429: 'The user has too many calls waiting.',
    },
  })
  async lock(@Validated({ as: LockRequest }) call: Call<LockRequest>): Promise<string> {
    const { owner, request } = call;
    const { LockId, ReadOnly, Lease = LIMITS.lease.default, Wait = LIMITS.wait.lock } = request;
    const deliver = async (opened: object): Promise<string> => {
      await call.readmit();
      return call.beginSession().answer(opened);
    };
    if (LockId) return call.answer(await this.locks.renew(owner, LockId, Lease, request));
    return call.wait(Wait, async (waiter) =>
      ReadOnly
        ? deliver(await this.locks.readWhenFree(owner, request, waiter))
        : this.locks.acquire(owner, Lease, request, waiter, deliver),
    );
  }

  @Endpoint('unlock', {
    summary: 'Release the lock, with no changes',
    description: 'On this page, the example takes the `LockId` of the last `lock`.',
    request: UnlockRequest,
    examples: { 'The last lock': { LockId: '(the last one)' } },
    refusals: { 409: NOT_HELD },
  })
  async unlock(@Validated({ as: UnlockRequest }) call: Call<UnlockRequest>): Promise<string> {
    await this.locks.release(call.owner, call.request.LockId);
    return call.answer();
  }

  @Endpoint('touch', {
    summary: "Restart the session's retention period",
    description:
      'Lifetimes are kept, and nothing that has expired comes back. It begins a session if there is none.',
    request: CallRequest,
    examples: { 'This browser session': {} },
  })
  async touch(@Validated({ as: CallRequest }) call: Call): Promise<string> {
    await this.values.touch(call.owner);
    return call.beginSession().answer();
  }

  @Endpoint('abandon', {
    summary: "Delete the session's values, lock and cookie",
    description:
      "With `SavePerUser`, it deletes all of the user's own values instead, and leaves the cookie.",
    request: CallRequest,
    examples: { 'This browser session': {} },
  })
  async abandon(@Validated({ as: CallRequest }) call: Call): Promise<string> {
    await this.locks.abandon(call.owner);
    return call.endSession().answer();
  }
}
