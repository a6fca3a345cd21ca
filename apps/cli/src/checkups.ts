import { PleasanterLogin } from '#accounts';
import { AddressList, unknownVariables } from '#config';
import { Refusal } from '#protocol';
import { parseTime, SERVICE_SCOPE } from '#store';
import { attachmentProblem, type Context } from './context';
import { printable } from './output';

export interface Finding {
  State: 'ok' | 'note' | 'wrong';
  /** What was found and, unless all is well, how to mend it. */
  Text: string;
}

const ok = (Text: string): Finding => ({ State: 'ok', Text });
const note = (Text: string): Finding => ({ State: 'note', Text });
const wrong = (Text: string): Finding => ({ State: 'wrong', Text });

const CLOCK_TOLERANCE_MS = 60_000;

// None of these touches a row, and each still needs its right.
const RIGHTS = {
  SELECT: 'SELECT "Key" FROM "Sessions" WHERE 1 = 0',
  INSERT: 'INSERT INTO "Sessions" ("Key") SELECT "Key" FROM "Sessions" WHERE 1 = 0',
  UPDATE: 'UPDATE "Sessions" SET "Ver" = 1 WHERE 1 = 0',
  DELETE: 'DELETE FROM "Sessions" WHERE 1 = 0',
};

/** What `doctor` looks at, by topic. */
export const CHECKUPS: Record<string, (context: Context) => Finding | Promise<Finding>> = {
  Mode({ settings, database }) {
    const problem = attachmentProblem(settings, database);
    return problem
      ? wrong(problem)
      : ok(database.mode === 'attached' ? "attached to Pleasanter's database" : 'standalone');
  },

  async Engine({ database }) {
    const [facts] = await database.read((connection) =>
      connection.query<{ Version: string; Durable: number }>(database.dialect.facts),
    );
    const version = facts?.Version.split('\n')[0]?.trim() ?? '';
    return facts?.Durable
      ? ok(`${version}; a commit is on disk before it is acknowledged`)
      : wrong(
          `${version} acknowledges commits before they are on disk. Turn on fsync (PostgreSQL), set innodb_flush_log_at_trx_commit to 1 (MySQL), or stop forcing DELAYED_DURABILITY (SQL Server).`,
        );
  },

  async Permissions({ database }) {
    const missing: string[] = [];
    for (const [right, text] of Object.entries(RIGHTS)) {
      await database.write((connection) => connection.query(text)).catch(() => missing.push(right));
    }
    return missing.length === 0
      ? ok('may select, insert, update and delete in Sessions')
      : wrong(
          `Grant this account ${missing.join(', ')} on Sessions, and check that the database is not read-only.`,
        );
  },

  Collation({ database: { collation, exactKeys } }) {
    return exactKeys
      ? ok(`${collation} tells all keys apart`)
      : note(
          `${collation} cannot tell some keys apart, such as those that differ in trailing spaces or, if it is case-blind, in case. Writing the second of such a pair is 409.`,
        );
  },

  async Clock({ store }) {
    const { utc, offset } = await store.clock();
    const drift = Math.round((utc - Date.now()) / 1000);
    const text = `the database keeps UTC${offset < 0 ? '' : '+'}${offset / 3_600_000}, and is ${Math.abs(drift)} s from this machine's clock`;
    return Math.abs(drift) * 1000 < CLOCK_TOLERANCE_MS
      ? ok(text)
      : note(`${text}. Only the database's counts; check that it is the right one.`);
  },

  async Users({ directory }) {
    let [users, keys] = [0, 0];
    const unreadable: string[] = [];
    for await (const { LoginId, ApiKeyHash, AllowIpAddresses, TenantAllowIpAddresses } of directory.all()) {
      users++;
      if (ApiKeyHash) keys++;
      if (new AddressList([...AllowIpAddresses, ...TenantAllowIpAddresses]).unreadable.length > 0)
        unreadable.push(LoginId);
    }
    if (unreadable.length === 0) return ok(`${users} users, ${keys} with an API key`);
    return wrong(
      `An entry that is no address or range matches no one. Mend the user's or tenant's allow-list of ${printable(unreadable.slice(0, 10).join(', '))}.`,
    );
  },

  async Rows({ store }) {
    const counts = { user: 0, session: 0, service: 0, expired: 0 };
    let newest = '';
    for await (const rows of store.walk(1000)) {
      for (const { scope, size, updatedAt } of rows) {
        counts[
          size === null
            ? 'expired'
            : scope === SERVICE_SCOPE
              ? 'service'
              : scope.startsWith('@')
                ? 'user'
                : 'session'
        ]++;
        if (updatedAt > newest) newest = updatedAt;
      }
    }
    const { utc, offset } = await store.clock();
    const text = `${counts.user} per-user values, ${counts.session} session values, ${counts.service} locks and secrets, ${counts.expired} expired`;
    return parseTime(newest) > utc + offset + CLOCK_TOLERANCE_MS
      ? wrong(
          `${text}. One is dated in the future, ${newest}: give every account that writes to Sessions the same time zone.`,
        )
      : ok(text);
  },

  async Login({ settings: { pleasanterUrl }, database }) {
    if (!pleasanterUrl) {
      return database.mode === 'attached'
        ? note(
            "Page scripts with only Pleasanter's login cookie get 401. Set SESSIONS_PLEASANTER_URL to accept them.",
          )
        : ok('API keys only');
    }
    const answer = await new PleasanterLogin(pleasanterUrl)
      .userIdOf({ cookies: '', address: '127.0.0.1' })
      .catch((error: unknown) => error);
    const unclear = answer instanceof Refusal && answer.status === 503;
    return unclear
      ? wrong(`${answer.message}. Check SESSIONS_PLEASANTER_URL.`)
      : ok(`Pleasanter answers at ${pleasanterUrl}`);
  },

  Variables() {
    const unknown = unknownVariables(process.env);
    return unknown.length === 0
      ? ok('none unknown')
      : note(`${unknown.join(', ')}: not a setting. Check the spelling.`);
  },
};
