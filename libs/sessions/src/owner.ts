import { type RowId, SERVICE_SCOPE } from '#store';

/** Whose values a call is about: a browser session's, or a user's own. */
export interface Owner {
  userId: number;
  scope: string;
}

/** Kept outside the scope that it locks, where the retention period cannot end a lease early. */
export function lockRow(scope: string): RowId {
  return { scope: SERVICE_SCOPE, key: `Lock_${scope}` };
}
