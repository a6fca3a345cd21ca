import { LIMITS } from '#protocol';
import { CallRequest } from './call.dto';
import { Seconds, StorableKey, Text } from './members';

export class WatchRequest extends CallRequest {
  @StorableKey('The key to watch.')
  SessionKey!: string;

  @Text('The value last seen. Null means that the key was not there.')
  SessionValue?: string;

  @Seconds('How long to wait for a change, in seconds.', {
    min: 0,
    max: LIMITS.wait.max,
    default: LIMITS.wait.watch,
  })
  Wait?: number;
}
