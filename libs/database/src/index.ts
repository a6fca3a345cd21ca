export * from './batcher';
export * from './database';
export * from './database-error';
export type { Assignments, Connection, Dialect, Fragment, InputRow } from './engine';
export * from './entities';
export * from './open-database';
export { Schema } from './schema';
export { allOf, isOneOf } from './sql';
