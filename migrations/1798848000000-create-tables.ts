import { type MigrationInterface, type QueryRunner, Table } from 'typeorm';
import type { ColumnTypes } from './column-types';

function tables(types: ColumnTypes): Table[] {
  const type = 'integer';
  return [
    new Table({
      name: 'Tenants',
      columns: [
        { name: 'TenantId', type, isPrimary: true },
        { name: 'ContractSettings', ...types.longText, isNullable: true },
      ],
    }),
    new Table({
      name: 'Users',
      columns: [
        { name: 'UserId', type, isPrimary: true },
        { name: 'TenantId', type },
        { name: 'LoginId', ...types.exactText(256), isUnique: true },
        { name: 'Language', ...types.exactText(32) },
        { name: 'Disabled', ...types.boolean },
        { name: 'ApiKeyHash', ...types.exactText(64), isUnique: true },
        { name: 'ApiAllowIpAddressRange', ...types.longText, isNullable: true },
      ],
    }),
    new Table({
      name: 'IssuedUserIds',
      columns: [
        { name: 'UserId', type, isPrimary: true },
        { name: 'LoginId', ...types.exactText(256) },
      ],
    }),
    new Table({
      name: 'Sessions',
      columns: [
        { name: 'SessionGuid', ...types.exactText(32), isPrimary: true },
        { name: 'Key', ...types.exactText(256), isPrimary: true },
        { name: 'Page', ...types.exactText(32), isPrimary: true },
        { name: 'ReadOnce', ...types.boolean, isNullable: true },
        { name: 'UserArea', ...types.boolean, isNullable: true },
        { name: 'Ver', type, default: 1 },
        { name: 'Comments', ...types.longText, isNullable: true },
        { name: 'Creator', type },
        { name: 'Updator', type },
        { name: 'CreatedTime', ...types.time },
        { name: 'UpdatedTime', ...types.time },
        // Last, because SQLite reads through a long value to reach any column behind it.
        { name: 'Value', ...types.longText },
      ],
    }),
  ];
}

export function createTables(types: ColumnTypes): new () => MigrationInterface {
  return class CreateTables1798848000000 implements MigrationInterface {
    async up(runner: QueryRunner): Promise<void> {
      // MySQL commits each table by itself, so an interrupted run may have left some.
      for (const table of tables(types)) await runner.createTable(table, true);
    }

    async down(runner: QueryRunner): Promise<void> {
      for (const table of tables(types)) await runner.dropTable(table, true);
    }
  };
}
