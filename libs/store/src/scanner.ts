import { allOf, type Database, isOneOf } from '#database';
import { LIMITS } from '#protocol';
import type { Page, Scan } from './operations';
import { entryOf } from './reader';
import type { FoundRow, Statements } from './statements';

type ScannedRow = Omit<FoundRow, 'Position'> & { Size: number };

/** Reads a page of one scope, in key order. A page is one statement, and so one consistent state. */
export class Scanner {
  constructor(
    private readonly database: Database,
    private readonly statements: Statements,
  ) {}

  async scan(scan: Scan): Promise<Page> {
    // Nearly always every value fits an equal share of the page's bytes, and one query is enough.
    const share = scan.keysOnly ? -1 : Math.floor(LIMITS.pageBytes / scan.limit);
    const first = await this.query(scan, scan.limit, share);
    if (scan.keysOnly || first.page.entries.every(({ value }) => value !== undefined)) return first.page;

    let [count, bytes] = [0, 0];
    for (const size of first.sizes) {
      if (count > 0 && bytes + size > LIMITS.pageBytes) break;
      count++;
      bytes += size;
    }
    return (await this.query(scan, count, 2 ** 31 - 1, bytes)).page;
  }

  private async query(
    scan: Scan,
    limit: number,
    cap: number,
    bytes = 0,
  ): Promise<{ page: Page; sizes: number[] }> {
    const { dialect, isLive, size, lifetime } = this.statements;
    const select = `
      SELECT s."Key" AS "Key", ${size} AS "Size", ${this.statements.valueUpTo('?')} AS "Value", ${lifetime} AS "Lifetime"
      FROM "Sessions" s ${dialect.snapshotHint} WHERE s."SessionGuid" = ? AND s."Page" = '' AND ${isLive}`;
    const range = allOf(
      dialect.keyRange(scan.prefix, scan.after),
      scan.keys && isOneOf('s."Key"', scan.keys),
    );
    // One row more than the page holds tells whether another page follows.
    let text = `${select} AND ${range.text} ORDER BY s."Key" ${dialect.limit}`;
    const parameters = [cap, scan.scope, ...range.parameters, limit + 1];
    if (scan.guard) {
      text = `SELECT * FROM (${text}) p UNION ALL ${select} AND s."Key" = ? ORDER BY "Key"`;
      parameters.push(-1, scan.guard.scope, scan.guard.key);
    }

    const found = await this.database.read(
      (connection) => connection.query<ScannedRow>(text, parameters),
      bytes,
    );
    const candidates = found.filter(({ Key }) => Key.startsWith(scan.prefix));
    const rows = candidates.slice(0, limit);
    // The collation may have matched other spellings of the keys that were asked for.
    const wanted = scan.keys && new Set(scan.keys);
    const exact = wanted ? rows.filter(({ Key }) => wanted.has(Key)) : rows;
    const next = candidates.length > limit ? rows.at(-1)?.Key : undefined;
    return {
      page: {
        entries: exact.map(entryOf),
        next,
        guardFound: found.some(({ Key }) => Key === scan.guard?.key),
      },
      sizes: rows.map(({ Size }) => Size),
    };
  }
}
