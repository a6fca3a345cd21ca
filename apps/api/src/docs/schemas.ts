import type { ApiResponseSchemaHost } from '@nestjs/swagger';

type Schema = ApiResponseSchemaHost['schema'];

/** A name that ends in ? is optional. */
export type Members = Record<string, Schema>;

function object(members: Members): Schema {
  const entries = Object.entries(members);
  return {
    type: 'object',
    additionalProperties: false,
    required: entries.map(([name]) => name).filter((name) => !name.endsWith('?')),
    properties: Object.fromEntries(entries.map(([name, schema]) => [name.replace('?', ''), schema])),
  };
}

const USER_ID: Schema = { type: 'integer', description: 'Who called.', example: 1 };
const DETAIL: Schema = { type: 'string', description: 'The cause, in English.' };
export const KEY: Schema = { type: 'string', description: 'The key, as sent.', example: 'greeting' };
export const VALUE: Schema = {
  type: 'string',
  description: 'The value, exactly as stored.',
  example: 'hello',
};
export const VALUE_OR_NULL: Schema = {
  ...VALUE,
  nullable: true,
  description: 'The value; null if it is not there.',
};

export const LISTING: Members = {
  Items: {
    type: 'array',
    description: 'Sorted by key.',
    items: object({
      Key: KEY,
      'Value?': VALUE,
      'ExpiresIn?': { type: 'integer', description: 'Seconds left, if it has a lifetime.' },
    }),
  },
  'Next?': { type: 'string', description: 'Present if more follow. Pass it as `After`.' },
};

export const COMMON_REFUSALS: Record<number, string> = {
  400: 'The body cannot be read, or a member is missing or wrong. Nothing was written.',
  401: 'The key is missing or unknown, or its user is disabled.',
  403: 'The address or origin is not allowed, or HTTPS is required.',
  408: 'The body stopped arriving.',
  413: 'The body is over `MaxRequestBodySize`.',
  500: 'Something unexpected. The log has the cause.',
  503: 'The database is down or the service is overloaded; see `Retry-After`. A write may have been applied.',
};

export function successSchema(members: Members = {}): Schema {
  return object({
    StatusCode: { type: 'integer', enum: [200] },
    Response: object({ UserId: USER_ID, ...members }),
  });
}

export function refusalSchema(status: number): Schema {
  const message: Schema = { type: 'string', description: "In the user's language." };
  const failedChecks: Schema = {
    type: 'array',
    description: 'What the failed checks found. Past 4 MB of values, `Value` is left out.',
    items: object({ Key: KEY, 'Value?': VALUE_OR_NULL }),
  };
  const bare = object({ message, Detail: DETAIL });
  const envelope = object({
    Id: { type: 'integer', enum: [0] },
    StatusCode: { type: 'integer', enum: [status] },
    Message: message,
    Detail: DETAIL,
    ...(status === 409 && { 'Response?': object({ UserId: USER_ID, Items: failedChecks }) }),
  });
  return status === 403 ? bare : status === 400 ? { oneOf: [envelope, bare] } : envelope;
}
