import { LIMITS } from '#protocol';
import { Values, Watches } from '#sessions';
import { type Call, Validated } from '../calls/call';
import { CallController, Endpoint } from '../docs/endpoint.decorator';
import { KEY, LISTING, VALUE_OR_NULL } from '../docs/schemas';
import { CommitRequest } from '../dto/commit.dto';
import { ListRequest } from '../dto/list.dto';
import { WatchRequest } from '../dto/watch.dto';

@CallController('Sharing state')
export class SharingController {
  constructor(
    private readonly values: Values,
    private readonly watches: Watches,
  ) {}

  @Endpoint('commit', {
    summary: 'Check, set and delete, all or nothing',
    description:
      'Compare-and-set, lifetimes and many writes. A check holds until the commit ends, even against a plain `set`. An unknown member is refused.',
    request: CommitRequest,
    examples: {
      'Two values, one for an hour': {
        Set: [
          { SessionKey: 'order/42', SessionValue: 'pending' },
          { SessionKey: 'order/43', SessionValue: 'pending', ExpiresIn: 3600 },
        ],
        SavePerUser: true,
      },
      'Only if it is still pending': {
        Checks: [{ SessionKey: 'order/42', SessionValue: 'pending' }],
        Set: [{ SessionKey: 'order/42', SessionValue: 'approved' }],
        SavePerUser: true,
      },
    },
    refusals: {
      409: 'A check failed, `LockId` is not held, or a key clashes with another. Nothing was written.',
    },
  })
  async commit(@Validated({ as: CommitRequest }) call: Call<CommitRequest>): Promise<string> {
    call.request.checkKeys();
    await this.values.commit(call.owner, call.request);
    return call.beginSession().answer();
  }

  @Endpoint('list', {
    summary: 'List keys and values',
    description:
      'A page is one consistent state. Paging neither repeats nor skips a key that does not change.',
    request: ListRequest,
    examples: {
      'By prefix': { Prefix: 'order/', SavePerUser: true },
      'Several keys at once': { SessionKeys: ['order/42', 'greeting'], SavePerUser: true },
    },
    response: LISTING,
  })
  async list(@Validated({ as: ListRequest }) call: Call<ListRequest>): Promise<string> {
    return call.answer(await this.values.list(call.owner, call.request));
  }

  @Endpoint('watch', {
    summary: 'Wait for a value to change',
    description:
      'Answers as soon as the value differs from the one last seen: when it is set, is deleted or expires.',
    request: WatchRequest,
    examples: {
      'While it is pending': { SessionKey: 'order/42', SessionValue: 'pending', Wait: 3, SavePerUser: true },
    },
    response: {
      Key: KEY,
      Value: VALUE_OR_NULL,
      Changed: { type: 'boolean', description: 'False if the wait ran out.' },
    },
    refusals: { 429: 'The user has too many calls waiting.' },
  })
  async watch(@Validated({ as: WatchRequest }) call: Call<WatchRequest>): Promise<string> {
    const { SessionKey: Key, SessionValue: seen = null, Wait = LIMITS.wait.watch } = call.request;
    const Value = await call.wait(Wait, (waiter) => this.watches.watch(call.owner, Key, seen, waiter));
    await call.readmit();
    return call.answer({ Key, Value, Changed: Value !== seen });
  }
}
