import type { Database, Fragment } from '#database';
import { type RowId, SERVICE_SCOPE, VALUE_PREFIX } from './rows';
import type { Statements } from './statements';

export interface WalkedRow extends RowId {
  userId: number;
  /** In bytes; null if the row has expired. */
  size: number | null;
  /** The database's local time, as text. */
  updatedAt: string;
}

/**
 * Goes through every value and every row of the service's own, never Pleasanter's other rows. It
 * follows the primary key, the only index there is, so each step costs the same in a table of any size.
 */
export async function* walk(
  database: Database,
  statements: Statements,
  step: number,
): AsyncGenerator<WalkedRow[]> {
  const { dialect, isLive, size } = statements;
  const values = dialect.keyRange(VALUE_PREFIX);
  const query = ({ text, parameters }: Fragment): Promise<WalkedRow[]> =>
    database.read((connection) =>
      connection.query<WalkedRow>(
        `SELECT s."SessionGuid" AS "scope", s."Key" AS "key", s."Creator" AS "userId",
          CASE WHEN ${isLive} THEN ${size} END AS "size", ${dialect.timeText('s."UpdatedTime"')} AS "updatedAt"
        FROM "Sessions" s
        WHERE ${text} AND s."Page" = '' AND CASE WHEN ${values.text} OR s."SessionGuid" = '${SERVICE_SCOPE}' THEN 1 ELSE 0 END = 1
        ORDER BY s."SessionGuid", s."Key" ${dialect.limit}`,
        [...parameters, ...values.parameters, step],
      ),
    );

  for (let last: RowId | undefined; ;) {
    // Two queries, because not every engine can seek to a pair of columns.
    let rows = last
      ? await query({ text: 's."SessionGuid" = ? AND s."Key" > ?', parameters: [last.scope, last.key] })
      : [];
    if (rows.length === 0)
      rows = await query({ text: 's."SessionGuid" > ?', parameters: [last?.scope ?? ''] });
    if (rows.length === 0) return;
    last = rows.at(-1);
    yield rows;
  }
}
