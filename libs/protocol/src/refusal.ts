import { type MessageId, translate } from './messages';

interface Kind {
  status: number;
  message: MessageId;
  /** Pleasanter answers these with `{"message": …}` alone, not with its usual envelope. */
  bare?: true;
}

const KINDS = {
  forbidden: { status: 403, message: 'Forbidden', bare: true },
  wrongAddress: { status: 403, message: 'InvalidIpAddress', bare: true },
  invalidJson: { status: 400, message: 'InvalidJsonData', bare: true },
  wrongToken: { status: 400, message: 'BadRequest', bare: true },
  unauthorized: { status: 401, message: 'Unauthorized' },
  badRequest: { status: 400, message: 'BadRequest' },
  notFound: { status: 404, message: 'NotFound' },
  wrongMethod: { status: 405, message: 'BadRequest' },
  tooSlow: { status: 408, message: 'BadRequest' },
  conflict: { status: 409, message: 'Conflict' },
  tooLarge: { status: 413, message: 'BadRequest' },
  locked: { status: 423, message: 'Locked' },
  tooMany: { status: 429, message: 'TooManyRequests' },
  internal: { status: 500, message: 'InternalServerError' },
  unavailable: { status: 503, message: 'Unavailable' },
} satisfies Record<string, Kind>;

export type RefusalKind = keyof typeof KINDS;

interface Particulars {
  /** What the caller is told in place of the reason. It may quote their keys, since it is never logged. */
  detail?: string;
  response?: object;
}

/** A request that is answered with an error. The reason is logged, so it holds no key, token or value. */
export class Refusal extends Error {
  readonly status: number;

  constructor(
    readonly kind: RefusalKind,
    reason: string,
    private readonly particulars: Particulars = {},
  ) {
    // A 404 is everyday traffic, and a stack trace would cost more than the rest of the request.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(reason);
    Error.stackTraceLimit = stackTraceLimit;
    this.status = KINDS[kind].status;
  }

  body(language: string): object {
    const { message, bare }: Kind = KINDS[this.kind];
    const text = translate(message, language);
    const { detail: Detail = this.message, response: Response } = this.particulars;
    return bare
      ? { message: text, Detail }
      : { Id: 0, StatusCode: this.status, Message: text, Detail, Response };
  }
}
