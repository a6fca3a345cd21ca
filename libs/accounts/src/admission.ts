import type { Settings } from '#config';
import { Refusal } from '#protocol';
import type { MaybeAccount } from './accounts';

type Rules = Pick<Settings, 'allowIpAddresses' | 'ipRestrictionExcludeMembers'>;

/** The service's own list. While there are exclusions, it waits until the user is known. */
export function admitAddress(rules: Rules, addresses: readonly string[], account?: MaybeAccount): void {
  const exempt = rules.ipRestrictionExcludeMembers.length > 0 && (account?.exempt ?? true);
  if (!exempt && !rules.allowIpAddresses.allows(addresses)) {
    throw new Refusal('forbidden', 'The address is not in AllowIpAddresses');
  }
}

/** The three allow-lists, in Pleasanter's order. Every one of `addresses` must be allowed. */
export function admitAccount(
  rules: Rules,
  addresses: readonly string[],
  account: MaybeAccount,
  hasKey: boolean,
): void {
  if (!account) return;
  admitAddress(rules, addresses, account);
  if (!account.exempt && !account.tenantAddresses.allows(addresses)) {
    throw new Refusal('wrongAddress', "The address is not in the tenant's allow-list");
  }
  if (hasKey && !account.keyAddresses.allows(addresses)) {
    throw new Refusal('wrongAddress', "The address is not in the user's allow-list");
  }
}
