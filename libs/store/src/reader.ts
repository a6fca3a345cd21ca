import { Batcher, type Database } from '#database';
import { LIMITS } from '#protocol';
import type { Entry, Glimpse } from './operations';
import { nameOf, type RowId } from './rows';
import { type FoundRow, secondsBetween, type Statements } from './statements';

const BATCH_BYTES = 2 * LIMITS.pageBytes;
const NO_CAP = 2 ** 31 - 1;

type LargeRead = RowId & { size: number };

export function entryOf({ Key, Value, Lifetime }: Pick<FoundRow, 'Key' | 'Value' | 'Lifetime'>): Entry {
  return {
    key: Key,
    value: Value ?? undefined,
    expiresIn: Lifetime === null ? undefined : secondsBetween(Lifetime),
  };
}

/** Reads single rows, many to a query. Large values are fetched apart, so that a batch stays small. */
export class Reader {
  private readonly reads = new Batcher<RowId, FoundRow | undefined>({
    run: (ids) => this.find(this.statements.read, ids, Math.floor(BATCH_BYTES / ids.length)),
    rowOf: nameOf,
  });

  private readonly largeReads = new Batcher<LargeRead, FoundRow | undefined>({
    run: (ids) => this.find(this.statements.read, ids, NO_CAP, ids[0]?.size),
    weigh: ({ size }) => Math.min(size / LIMITS.unitBytes, LIMITS.rows.perBatch / 2 + 1),
    rowOf: nameOf,
  });

  constructor(
    private readonly database: Database,
    private readonly statements: Statements,
  ) {}

  get queued(): number {
    return this.reads.queued + this.largeReads.queued;
  }

  async read(id: RowId): Promise<Entry | undefined> {
    let row = await this.reads.add(id);
    if (row?.Value === null) row = await this.largeReads.add({ ...id, size: row.Size ?? 0 });
    return row && entryOf(row);
  }

  async glimpse(ids: RowId[]): Promise<Glimpse[]> {
    const rows = await this.find<FoundRow & { Stamp: string | null }>(
      this.statements.glimpse,
      ids,
      LIMITS.unitBytes,
    );
    return rows.map((row) =>
      row?.Stamp ? { stamp: `${row.Stamp} ${row.Size ?? 0}` } : { value: row?.Value ?? null },
    );
  }

  private async find<Row extends FoundRow>(
    text: string,
    ids: RowId[],
    Cap: number,
    bytes = 0,
  ): Promise<(Row | undefined)[]> {
    const input = ids.map(({ scope, key }, Position) => ({ Scope: scope, Key: key, Position, Cap }));
    const rows = await this.database.read((connection) => connection.each<Row>(text, input), bytes);
    const found = new Array<Row | undefined>(ids.length).fill(undefined);
    for (const row of rows) {
      // The collation may have matched another spelling.
      if (row.Size !== null && row.Key === ids[row.Position]?.key) found[row.Position] = row;
    }
    return found;
  }
}
