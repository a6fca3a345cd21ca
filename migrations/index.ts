import { createTables } from './1798848000000-create-tables';

export type { ColumnTypes } from './column-types';

/** A released migration never changes; a change of schema is a new one at the end. */
export const MIGRATIONS = [createTables];
