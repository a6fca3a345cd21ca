import type { TableColumnOptions } from 'typeorm';

type ColumnType = Omit<TableColumnOptions, 'name'>;

/** How an engine spells the types that the migrations need. */
export interface ColumnTypes {
  /** Compared by code point, never blind to case or width. */
  exactText(length: number): ColumnType;
  longText: ColumnType;
  boolean: ColumnType;
  /** Defaults to the database's local time. */
  time: ColumnType;
}
