import { CallRequest } from './call.dto';
import { StorableKey, StorableValue, Text } from './members';

// A key that could never be stored is a 404 here, not a 400.
const isGiven = (key: unknown): string | undefined => (key ? undefined : 'is missing or empty');

export class KeyRequest extends CallRequest {
  @Text('Compared exactly: case, width and trailing spaces count.', isGiven, true)
  SessionKey!: string;

  @Text('Ignored.')
  SessionValue?: string;
}

export class SetRequest extends CallRequest {
  @StorableKey('Compared exactly: case, width and trailing spaces count.')
  SessionKey!: string;

  @StorableValue('Comes back exactly as sent.')
  SessionValue!: string;
}
