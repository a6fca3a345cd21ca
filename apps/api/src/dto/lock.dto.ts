import { LIMITS, valueProblem } from '#protocol';
import { CallRequest } from './call.dto';
import { ListRequest } from './list.dto';
import { Flag, Seconds, Text } from './members';

function renewable(lockId: unknown, request: object): string | undefined {
  return (request as LockRequest).ReadOnly
    ? 'cannot go with ReadOnly, which takes no lock'
    : valueProblem(lockId);
}

export class LockRequest extends ListRequest {
  @Seconds('Seconds until the lock frees itself.', { min: 0.001, ...LIMITS.lease })
  Lease?: number;

  @Seconds('How long to wait for the holder, in seconds.', {
    min: 0,
    max: LIMITS.wait.max,
    default: LIMITS.wait.lock,
  })
  Wait?: number;

  @Flag('Take no lock: wait for the holder, then read one consistent state.')
  ReadOnly?: boolean;

  @Text('A lock that you hold, to renew its lease or to read a further page.', renewable)
  LockId?: string;
}

export class UnlockRequest extends CallRequest {
  @Text('What `lock` gave.', valueProblem, true)
  LockId!: string;
}
