import { callerOf } from './calls';
import { startServer } from './processes';
import { createSite, type Mode } from './sites';

/** Two server processes on one database, for the tests of one `describe`. */
export function useFarm(mode: Mode) {
  let users = 0;
  const farm = {
    site: undefined,
    servers: [],
    /** A new user's callers, one on each server. */
    async callers() {
      const user = await farm.site.addUser(`user${++users}`);
      return Object.assign(
        farm.servers.map((server) => callerOf(server, user)),
        { scope: `@${user.id}`, user },
      );
    },
  };
  beforeAll(async () => {
    farm.site = await createSite(mode);
    farm.servers = await Promise.all([startServer(farm.site), startServer(farm.site)]);
  });
  return farm;
}

export const setting = (values: Record<string, string | number>) =>
  Object.entries(values).map(([SessionKey, value]) => ({ SessionKey, SessionValue: `${value}` }));

export const numbersOf = (items) => Object.fromEntries(items.map(({ Key, Value }) => [Key, Number(Value)]));
