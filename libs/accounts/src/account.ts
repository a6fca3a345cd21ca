import { LRUCache } from 'lru-cache';
import { AddressList, read } from '#config';
import { isJsonObject, memberOf, readJson } from '#protocol';

/** A user who is neither disabled nor locked out, and where they may call from. */
export interface Account {
  userId: number;
  language: string;
  /** Named by `IpRestrictionExcludeMembers`: as a user, by department or by group. */
  exempt: boolean;
  pastDeadline: boolean;
  tenantAddresses: AddressList;
  /** Applies to callers with an API key, exempt or not. */
  keyAddresses: AddressList;
}

const NO_LIMIT = new AddressList([]);

const tenantLists = new LRUCache<string, AddressList>({
  max: 1000,
  memoMethod: (text) => {
    try {
      const settings = readJson(text);
      if (settings !== null && !isJsonObject(settings)) throw new Error('Not an object');
      return new AddressList(read.list(memberOf(settings, 'AllowIpAddresses') ?? []));
    } catch {
      // A list that cannot be read never opens the door.
      return new AddressList(['(ContractSettings cannot be read)']);
    }
  },
});

const keyLists = new LRUCache<string, AddressList>({
  max: 1000,
  memoMethod: (text) =>
    new AddressList(
      text
        .split(/[\r\n]+/)
        .map((line) => line.trim())
        .filter(Boolean),
    ),
});

export function tenantAddressesOf(contractSettings: string | null): AddressList {
  return contractSettings?.trim() ? tenantLists.memo(contractSettings) : NO_LIMIT;
}

export function keyAddressesOf(ranges: string | null): AddressList {
  return ranges ? keyLists.memo(ranges) : NO_LIMIT;
}
