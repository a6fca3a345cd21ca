import { keyProblem, LIMITS, valueProblem } from '#protocol';
import type { Changes } from '#sessions';
import { badMember, Closed } from './binding';
import { CallRequest } from './call.dto';
import { Objects, Seconds, StorableKey, StorableValue, Text, Texts } from './members';

function allStorable(keys: unknown): string | undefined {
  const problem = (keys as string[]).map(keyProblem).find(Boolean);
  return problem && `has a key that ${problem}`;
}

@Closed()
export class CommitCheck {
  @StorableKey('The key to check.')
  SessionKey!: string;

  @Text('What it must hold, exactly. Null means that it must not be there.')
  SessionValue?: string;
}

@Closed()
export class CommitWrite {
  @StorableKey('The key to write.')
  SessionKey!: string;

  @StorableValue('Comes back exactly as sent.')
  SessionValue!: string;

  @Seconds('Its lifetime, in seconds. A later write without one ends it.', {
    min: 0.001,
    max: LIMITS.lifetime,
  })
  ExpiresIn?: number;
}

/** Closed, because a misspelt `Checks` that was dropped would lose an update. */
@Closed()
export class CommitRequest extends CallRequest implements Changes {
  @Objects('All must hold, or nothing is written.', LIMITS.commitKeys, CommitCheck)
  Checks?: CommitCheck[];

  @Objects('Values to write.', LIMITS.commitKeys, CommitWrite)
  Set?: CommitWrite[];

  @Texts('Keys to delete. One that is not there is no error.', LIMITS.commitKeys, allStorable)
  Delete?: string[];

  @Text('A lock that must be held, and that the commit releases.', valueProblem)
  LockId?: string;

  /** The rules that span several members. Throws `Refusal`. */
  checkKeys(): void {
    const keys = new Set(this.Delete);
    this.Set?.forEach(({ SessionKey }, index) => {
      if (keys.has(SessionKey)) {
        throw badMember(
          `Set[${index}].SessionKey`,
          this.Delete?.includes(SessionKey) ? 'is also in Delete' : 'is set twice',
        );
      }
      keys.add(SessionKey);
    });
    for (const { SessionKey } of this.Checks ?? []) keys.add(SessionKey);
    if (keys.size > LIMITS.commitKeys)
      throw badMember('The commit', `names ${keys.size} keys; the limit is ${LIMITS.commitKeys}`);
  }
}
