export { AccessError, ConflictError, LockedError, SessionsError, UnavailableError } from './errors';
export type { CallOptions, ClientOptions, Item, ListOptions, SessionOptions, WriteOptions } from './options';
export { createClient, type Sessions } from './sessions';
export type { SessionWork } from './with-session';
