import type { Command } from 'commander';
import { UserAdmin } from '#accounts';
import { read } from '#config';
import { withContext } from '../context';
import { JSON_FLAG, type OutputOptions, report } from '../output';
import { allowListOf, CLEAR_FLAG } from './users';

export function addTenants(program: Command): void {
  program
    .command('tenants')
    .description("change a tenant's allow-list")
    .command('allow <TenantId> [addresses...]')
    .description("set the addresses and ranges that a tenant's users may call from")
    .option(...CLEAR_FLAG)
    .option(...JSON_FLAG)
    .action(
      (tenant: string, words: string[], options: OutputOptions & { clear?: boolean }, command: Command) =>
        withContext(command, { migrate: false }, async ({ database }) => {
          const [TenantId, AllowIpAddresses] = [read.id(tenant), allowListOf(words, options)];
          await new UserAdmin(database).allowTenant(TenantId, AllowIpAddresses);
          report(
            options,
            { TenantId, AllowIpAddresses },
            `Tenant ${TenantId} may call from ${AllowIpAddresses.join(', ') || 'any address'}.`,
          );
        }),
    );
}
