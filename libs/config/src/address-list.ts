import { BlockList, isIP } from 'node:net';

/** Addresses and CIDR ranges, IPv4 or IPv6. An entry that cannot be read matches nothing. */
export class AddressList {
  readonly unreadable: string[] = [];
  private readonly ranges = new BlockList();

  constructor(readonly entries: readonly string[]) {
    for (const entry of entries) {
      const [, address = '', prefix] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(entry.trim()) ?? [];
      const bits = isIP(address) === 4 ? 32 : 128;
      const length = prefix === undefined ? bits : Number(prefix);
      if (!isIP(address) || length > bits) this.unreadable.push(entry);
      else this.ranges.addSubnet(address, length, familyOf(address));
    }
  }

  includes(address: string): boolean {
    return isIP(address) !== 0 && this.ranges.check(address, familyOf(address));
  }

  /** An empty list sets no limit. */
  allows(addresses: readonly string[]): boolean {
    return this.entries.length === 0 || addresses.every((address) => this.includes(address));
  }

  toJSON(): readonly string[] {
    return this.entries;
  }
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return address.includes(':') ? 'ipv6' : 'ipv4';
}
