import { later } from './clean-up';
import { emptyDatabase, ENGINE, serverSql, sqlOn, uniqueName } from './databases';

/** Needs quoting in a connection string, and escaping in a URL. */
export const PASSWORD = 'p@ss;W0rd/#%x"';

const TABLES = ['Sessions', 'Users', 'Tenants', 'Depts', 'Groups', 'GroupMembers'];

async function typesOf(sql) {
  if (ENGINE === 'mssql') {
    // Babelfish lacks Pleasanter's own collation; its nearest is as blind to case and width.
    const [own] = await sql(`SELECT name FROM sys.fn_helpcollations() WHERE name = 'Japanese_90_CI_AS_KS'`);
    const collation = own?.name ?? 'Japanese_CI_AS';
    return {
      text: (n) => `nvarchar(${n}) COLLATE ${collation}`,
      long: `nvarchar(max) COLLATE ${collation}`,
      flag: 'bit',
      time: 'datetime',
      now: 'getdate()',
    };
  }
  if (ENGINE === 'mysql') {
    return {
      text: (n) => `varchar(${n}) COLLATE utf8mb4_general_ci`,
      long: 'longtext COLLATE utf8mb4_general_ci',
      flag: 'tinyint(1)',
      time: 'datetime(3)',
      now: 'CURRENT_TIMESTAMP(3)',
    };
  }
  const collation = ENGINE === 'postgres' ? ' COLLATE "en-x-icu"' : '';
  return {
    text: (n) => `varchar(${n})${collation}`,
    long: 'text',
    flag: 'boolean',
    time: 'timestamp(3)',
    now: 'CURRENT_TIMESTAMP',
  };
}

async function createTables(sql) {
  const { text, long, flag, time, now } = await typesOf(sql);
  const off = `${flag} NOT NULL DEFAULT '0'`;
  await sql(`CREATE TABLE "Sessions" (
    "SessionGuid" ${text(32)} NOT NULL, "Key" ${text(256)} NOT NULL, "Page" ${text(32)} NOT NULL, "Value" ${long} NOT NULL,
    "ReadOnce" ${flag} NULL, "UserArea" ${flag} NULL, "Ver" int NOT NULL DEFAULT 1, "Comments" ${long} NULL,
    "Creator" int NOT NULL, "Updator" int NOT NULL,
    "CreatedTime" ${time} NOT NULL DEFAULT ${now}, "UpdatedTime" ${time} NOT NULL DEFAULT ${now},
    PRIMARY KEY ("SessionGuid", "Key", "Page"))`);
  await sql(`CREATE TABLE "Users" (
    "TenantId" int NOT NULL DEFAULT 1, "UserId" int PRIMARY KEY, "LoginId" ${text(256)} NOT NULL, "DeptId" int NOT NULL DEFAULT 0,
    "Language" ${text(32)} NOT NULL DEFAULT 'en', "Disabled" ${off}, "Lockout" ${off}, "ApiKey" ${text(128)} NULL)`);
  await sql(
    `CREATE TABLE "Tenants" ("TenantId" int PRIMARY KEY, "ContractSettings" ${long} NULL, "ContractDeadline" ${time} NULL)`,
  );
  await sql(`CREATE TABLE "Depts" ("TenantId" int NOT NULL, "DeptId" int PRIMARY KEY, "Disabled" ${off})`);
  await sql(`CREATE TABLE "Groups" ("TenantId" int NOT NULL, "GroupId" int PRIMARY KEY, "Disabled" ${off})`);
  await sql(
    `CREATE TABLE "GroupMembers" ("GroupId" int NOT NULL, "DeptId" int NOT NULL, "UserId" int NOT NULL)`,
  );
  await sql(`INSERT INTO "Tenants" ("TenantId") VALUES (1)`);
  return { long };
}

/** A database shaped like Pleasanter's, and the URL of an account that can run no DDL on it. */
export async function pleasanterDatabase() {
  const user = uniqueName();
  if (ENGINE !== 'sqlite') {
    const [server, login] = [await serverSql(), ENGINE === 'mssql' ? 'LOGIN' : 'USER'];
    const password = { postgres: 'PASSWORD', mysql: 'IDENTIFIED BY', mssql: 'WITH PASSWORD =' }[ENGINE];
    await server(`CREATE ${login} ${user} ${password} '${PASSWORD}'`);
    later(() => server(`DROP ${login} ${user}`));
  }
  const ownerUrl = await emptyDatabase();
  if (ENGINE === 'postgres') {
    const setUp = await sqlOn(ownerUrl);
    await setUp('CREATE SCHEMA "Implem.Pleasanter"');
    await setUp(`GRANT USAGE ON SCHEMA "Implem.Pleasanter" TO ${user}`);
    await setUp(`ALTER ROLE ${user} SET search_path = "Implem.Pleasanter"`);
  }
  const sql = await sqlOn(
    ENGINE === 'postgres'
      ? `${ownerUrl}${ownerUrl.includes('?') ? '&' : '?'}schema=Implem.Pleasanter`
      : ownerUrl,
  );
  const types = await createTables(sql);
  if (ENGINE === 'sqlite') return { url: ownerUrl, ownerUrl, sql, types };

  if (ENGINE === 'mssql') await sql(`CREATE USER ${user} FOR LOGIN ${user}`);
  for (const table of TABLES) await sql(`GRANT SELECT, INSERT, UPDATE, DELETE ON "${table}" TO ${user}`);
  const url = new URL(ownerUrl);
  [url.username, url.password] = [user, encodeURIComponent(PASSWORD)];
  return { url: url.href, ownerUrl, sql, types };
}
