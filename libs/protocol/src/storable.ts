import { LIMITS } from './limits';

/** Why a value cannot be stored, as the end of a sentence; undefined if it can. */
export function valueProblem(value: unknown): string | undefined {
  if (typeof value !== 'string') return 'is missing';
  if (value === '') return 'is empty';
  // PostgreSQL cannot hold it, and what one engine stores must fit all the others.
  return value.includes('\0') ? 'contains a NUL character' : undefined;
}

/** Why a key cannot be stored, as the end of a sentence; undefined if it can. */
export function keyProblem(key: unknown): string | undefined {
  return typeof key === 'string' && key.length > LIMITS.keyLength
    ? `is ${key.length} characters; the limit is ${LIMITS.keyLength}`
    : valueProblem(key);
}
