import {
  type ConnectionPool,
  Float,
  Int,
  ISOLATION_LEVEL,
  MAX,
  NVarChar,
  type Request,
  type Transaction,
} from 'mssql';
import type { DataSource, DataSourceOptions } from 'typeorm';
import type { ServerTarget } from '#config';
import type { Connection, Dialect, Engine, Failure, InputRow, Parameter } from '../engine';
import {
  allOf,
  CONNECT_TIMEOUT_MS,
  INPUT,
  inputColumns,
  insertSelect,
  keyAfter,
  KNOWN_TABLES,
  POOL_SIZE,
  prefixPattern,
  SAME_ROW,
  setList,
} from '../sql';
import { tlsOptions } from './tls-options';

// All of this T-SQL also runs on Babelfish, which has no MERGE and ignores lock hints.

const EXACT = 'Latin1_General_100_BIN2';
/** The driver's limit is 2,098, and a VALUES list holds 1,000 rows. */
const PARAMETERS_PER_STATEMENT = 2000;
const LOST_RACE = 50_205;
const UNTRANSLATED = 33_557_097;

// Each call of GETDATE() in a statement may give another time.
const PREAMBLE = `SET XACT_ABORT ON; SET LOCK_TIMEOUT 500; DECLARE @now datetime = GETDATE(), @utc datetime = GETUTCDATE();`;

const timeText = (time: string): string => `CONVERT(varchar(23), ${time}, 121)`;
const found = (hint = ''): string => `${INPUT} JOIN "Sessions" s ${hint} ON ${SAME_ROW}`;

const dialect: Dialect = {
  types: {
    exactText: (length) => ({ type: 'nvarchar', length: String(length), collation: EXACT }),
    longText: { type: 'nvarchar', length: 'max' },
    boolean: { type: 'bit' },
    time: { type: 'datetime', default: 'getdate()' },
  },
  now: '@now',
  secondsAgo: (seconds) =>
    `DATEADD(millisecond, -${Math.round((seconds % 1) * 1000)}, DATEADD(second, -${Math.floor(seconds)}, @now))`,
  timeText,
  // DATEADD takes an int, which holds only 24 days of milliseconds.
  utcTextIn: (milliseconds) => {
    const whole = `CAST(${milliseconds} AS bigint)`;
    return timeText(
      `DATEADD(millisecond, CAST(${whole} % 1000 AS int), DATEADD(second, CAST(${whole} / 1000 AS int), @utc))`,
    );
  },
  concat: (...texts) => `CONCAT(${texts.join(', ')})`,
  byteLength: (text) => `CAST(DATALENGTH(${text}) AS int)`,
  // Babelfish takes the result of a CASE for varchar.
  unicode: (text) => `CAST(${text} AS nvarchar(max))`,
  limit: 'OFFSET 0 ROWS FETCH NEXT ? ROWS ONLY',
  snapshotHint: 'WITH (HOLDLOCK)',
  keyRange: (prefix, after) =>
    allOf(keyAfter(after), {
      text: `s."Key" COLLATE ${EXACT} LIKE ? ESCAPE '!'`,
      parameters: [prefixPattern(prefix)],
    }),

  lookup: (columns) => `SELECT ${columns} FROM ${found()}`,
  // The grouping inserts one row for keys that the collation cannot tell apart. Where hints are
  // ignored, a row may be deleted between the two statements, and the count then falls short.
  claim: (inserted) => `
    DECLARE @wanted int = (SELECT COUNT(*) FROM (SELECT DISTINCT v."Scope", v."Key" FROM ${INPUT}) d);
    INSERT INTO "Sessions" ${insertSelect(inserted)} FROM (SELECT DISTINCT v."Scope", v."Key" FROM ${INPUT}) v
    WHERE NOT EXISTS (SELECT 1 FROM "Sessions" s WITH (UPDLOCK, SERIALIZABLE) WHERE ${SAME_ROW});
    UPDATE s SET "Ver" = s."Ver" FROM ${found('WITH (UPDLOCK, SERIALIZABLE)')};
    IF @@ROWCOUNT < @wanted THROW ${LOST_RACE}, 'A claimed row was deleted meanwhile.', 1;`,
  // No collation tells trailing spaces apart, so every write claims its row first, and the row is there.
  upsert: (_, updated) => `UPDATE s SET ${setList({ Key: 'v."Key"', ...updated })} FROM ${found()}`,
  remove: (condition) => `DELETE s FROM ${found()} WHERE ${condition}`,

  lockSchema: `EXEC sp_getapplock @Resource = 'pleasanter-sessions', @LockMode = 'Exclusive', @LockTimeout = -1`,
  catalog: `
    SELECT t.name AS "Table", c.name AS "Column", c.collation_name AS "Collation",
      CASE WHEN OBJECT_ID(t.name) = t.object_id THEN 1 ELSE 0 END AS "Visible"
    FROM sys.tables t JOIN sys.columns c ON c.object_id = t.object_id WHERE LOWER(t.name) IN ${KNOWN_TABLES}`,
  facts: `
    SELECT @@VERSION AS "Version", CASE WHEN delayed_durability = 2 THEN 0 ELSE 1 END AS "Durable"
    FROM sys.databases WHERE name = DB_NAME()`,
};

class MssqlConnection implements Connection {
  private transaction?: Transaction;
  private running?: Request;
  private aborted = false;

  constructor(
    private readonly pool: ConnectionPool,
    private readonly collation: string,
  ) {}

  query<Row>(text: string, parameters: Parameter[] = []): Promise<Row[]> {
    let count = 0;
    return this.run(
      text.replaceAll('?', () => `@p${count++}`),
      (request) => {
        parameters.forEach((value, index) =>
          request.input(`p${index}`, typeof value === 'number' ? Int : NVarChar(4000), value),
        );
      },
    );
  }

  async each<Row>(text: string, rows: InputRow[]): Promise<Row[]> {
    const columns = inputColumns(text);
    const perStatement = Math.floor(PARAMETERS_PER_STATEMENT / columns.length);
    // Keys take the column's collation: another would be error 468, or would pass the index by.
    const selected = columns.map(
      (column) =>
        `"${column}"${column === 'Scope' || column === 'Key' ? ` COLLATE ${this.collation}` : ''} AS "${column}"`,
    );
    const types = {
      Scope: NVarChar(32),
      Key: NVarChar(256),
      Value: NVarChar(MAX),
      Position: Int,
      Cap: Int,
      UserId: Int,
      LifetimeMs: Float,
    };
    const results: Row[] = [];
    for (let start = 0; start < rows.length; start += perStatement) {
      const part = rows.slice(start, start + perStatement);
      const tuples = part.map((_, index) => `(${columns.map((column) => `@${column}${index}`).join(', ')})`);
      const input = `(SELECT ${selected.join(', ')} FROM (VALUES ${tuples.join(', ')}) t("${columns.join('", "')}")) v`;
      const result = await this.run<Row>(text.replaceAll(INPUT, input), (request) => {
        part.forEach((row, index) =>
          columns.forEach((column) => request.input(`${column}${index}`, types[column], row[column])),
        );
      });
      results.push(...result);
    }
    return results;
  }

  private async run<Row>(text: string, bind: (request: Request) => void): Promise<Row[]> {
    this.refuseIfAborted();
    this.running = (this.transaction ?? this.pool).request();
    bind(this.running);
    const { recordsets } = await this.running.query<Row>(`${PREAMBLE} ${text}`);
    return (recordsets as Row[][])[0] ?? [];
  }

  begin(): Promise<unknown> {
    this.transaction = this.pool.transaction();
    return this.transaction.begin(ISOLATION_LEVEL.READ_COMMITTED);
  }

  async commit(): Promise<void> {
    this.refuseIfAborted();
    await this.transaction?.commit();
  }

  rollback = async (): Promise<unknown> => this.transaction?.rollback();
  // The driver takes a connection back by itself when a statement or a transaction ends.
  release = (): void => undefined;

  abort(): void {
    this.aborted = true;
    this.running?.cancel();
  }

  private refuseIfAborted(): void {
    if (this.aborted) throw new Error('The connection was given up');
  }
}

export class MssqlEngine implements Engine {
  readonly dialect = dialect;
  readonly options: DataSourceOptions;
  private collation = EXACT;

  constructor({ host, port, instance, user, password, database, tls }: ServerTarget) {
    const { rejectUnauthorized, ...credentials } = tlsOptions(tls) ?? {};
    this.options = {
      type: 'mssql',
      host,
      port,
      username: user,
      password,
      database,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      requestTimeout: 60_000,
      pool: { max: POOL_SIZE, acquireTimeoutMillis: CONNECT_TIMEOUT_MS },
      extra: {
        // The default check costs a round trip before every statement.
        validateConnection: 'socket',
        options: {
          appName: 'pleasanter-sessions',
          instanceName: port ? undefined : instance,
          encrypt: tls.mode === 'strict' ? 'strict' : tls.mode !== 'disable',
          trustServerCertificate: !rejectUnauthorized,
          cryptoCredentialsDetails: credentials,
          cancelTimeout: 500,
        },
      },
    };
  }

  connect(source: DataSource): Promise<Connection> {
    return Promise.resolve(
      new MssqlConnection((source.driver as unknown as { master: ConnectionPool }).master, this.collation),
    );
  }

  classify(error: unknown): Failure {
    const { number, class: severity, message } = error as Error & { number?: unknown; class?: number };
    if (typeof number !== 'number') return 'unavailable';
    if ([1205, 2601, 2627, LOST_RACE].includes(number)) return 'conflict';
    if (number === 1222) return 'blocked';
    // Babelfish gives one number to every error that it has no translation for.
    if (number === UNTRANSLATED && message.includes('lock timeout')) return 'blocked';
    if (number === UNTRANSLATED && /connection|shutting down|starting up|No space/.test(message))
      return 'unavailable';
    // From 17 up the server itself is in trouble; the others are a read-only or absent replica.
    return (severity ?? 0) < 17 && ![976, 978, 983, 3906, 6005].includes(number) ? 'refused' : 'unavailable';
  }

  useCollation(collation: string): boolean {
    this.collation = collation;
    return false;
  }
}
