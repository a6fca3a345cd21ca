import { connect, createServer, type Socket } from 'node:net';
import { later } from '../support/clean-up';
import { listenOnLoopback } from '../support/helpers';

const DEFAULT_PORTS = { 'postgres:': 5432, 'mysql:': 3306, 'mssql:': 1433 };

/** A relay in front of a database server, which can be made to fail. */
export async function relayTo(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port) || DEFAULT_PORTS[url.protocol] };
  const sockets = new Set<Socket>();
  const frozen = new WeakSet<Socket>();
  let state: 'up' | 'down' | 'hung' = 'up';

  const server = createServer({ noDelay: true }, (near) => {
    if (state === 'down') return void near.resetAndDestroy();
    const far = connect({ ...target, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      if (state === 'hung') frozen.add(from);
      from.on('data', (data) => frozen.has(from) || to.write(data));
      from.on('error', () => undefined).on('close', () => sockets.delete(from) && to.destroy());
    }
  });
  const cut = () => sockets.forEach((socket) => socket.destroy());
  url.host = `127.0.0.1:${await listenOnLoopback(server)}`;
  later(cut);
  return {
    url: url.href,
    down: () => [(state = 'down'), cut()],
    /** The connections of the moment never answer again, as after a failover. */
    hang: () => [(state = 'hung'), sockets.forEach((socket) => frozen.add(socket))],
    up: () => (state = 'up'),
  };
}
