import { Refusal } from '#protocol';
import { Values } from '#sessions';
import { type Call, Validated } from '../calls/call';
import { CallController, Endpoint } from '../docs/endpoint.decorator';
import { KEY, VALUE } from '../docs/schemas';
import { KeyRequest, SetRequest } from '../dto/value.dto';

const REFUSALS = { 404: 'The key is not there.' };
const EXAMPLES = {
  'For the user': { SessionKey: 'greeting', SavePerUser: true },
  'For this browser session': { SessionKey: 'greeting' },
};

@CallController("Pleasanter's calls")
export class ValuesController {
  constructor(private readonly values: Values) {}

  @Endpoint('set', {
    summary: 'Store a value',
    description: 'Replaces any value and lifetime that the key had. It never waits for a lock.',
    request: SetRequest,
    examples: {
      'For the user': { SessionKey: 'greeting', SessionValue: 'hello', SavePerUser: true },
      'For this browser session': { SessionKey: 'greeting', SessionValue: 'hello' },
    },
    response: { Key: KEY },
    refusals: { 409: "The database's collation cannot tell the key from one that is stored." },
  })
  async set(@Validated({ as: SetRequest }) call: Call<SetRequest>): Promise<string> {
    const { SessionKey, SessionValue } = call.request;
    await this.values.set(call.owner, SessionKey, SessionValue);
    return call.beginSession().answer({ Key: SessionKey });
  }

  @Endpoint('get', {
    summary: 'Read a value',
    description: 'It never waits for a lock, and does not restart the retention period.',
    request: KeyRequest,
    examples: EXAMPLES,
    response: { Key: KEY, Value: VALUE },
    refusals: REFUSALS,
  })
  async get(@Validated({ as: KeyRequest }) call: Call<KeyRequest>): Promise<string> {
    const Value = await this.values.get(call.owner, call.request.SessionKey);
    if (Value === undefined) throw notThere(call);
    return call.answer({ Key: call.request.SessionKey, Value });
  }

  @Endpoint('delete', {
    summary: 'Delete a value',
    description: 'Of parallel deletes of one key, exactly one succeeds.',
    request: KeyRequest,
    examples: EXAMPLES,
    response: { Key: KEY },
    refusals: REFUSALS,
  })
  async delete(@Validated({ as: KeyRequest }) call: Call<KeyRequest>): Promise<string> {
    if (!(await this.values.delete(call.owner, call.request.SessionKey))) throw notThere(call);
    return call.answer({ Key: call.request.SessionKey });
  }
}

/** Says where it looked, since a forgotten `SavePerUser` is the usual cause. */
function notThere({ request }: Call): Refusal {
  const where = request.SavePerUser
    ? "among the user's values"
    : 'in this browser session (SavePerUser is false)';
  return new Refusal('notFound', `The key is not ${where}`);
}
