import { messageOf } from '#protocol';
import type { Failure } from './engine';

/** Its message is safe to log. */
export class DatabaseError extends Error {
  constructor(
    readonly failure: Failure,
    message: string,
    cause?: unknown,
  ) {
    super(message, { cause });
  }

  /** A server's complaint about a statement may quote keys and values, so only its code is kept. */
  static of(failure: Failure, cause: unknown): DatabaseError {
    if (failure === 'unavailable')
      return new DatabaseError(failure, messageOf(cause).replace(/(['"]).*\1/s, '…'), cause);
    const { number, code } = cause as { number?: number; code?: string };
    return new DatabaseError(
      failure,
      `database error ${number ?? code ?? 'with no code'} (${failure})`,
      cause,
    );
  }
}
