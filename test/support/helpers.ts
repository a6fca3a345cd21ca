import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { later, temporaryFolder } from './clean-up';

export { sleep };

export const ROOT = join(__dirname, '../..');

let keys = 0;
export const freshKey = () => `key-${++keys}`;

export const times = <T>(count: number, work: (index: number) => T) =>
  Promise.all(Array.from({ length: count }, (_, index) => work(index)));

/** Repeats an assertion until it holds. */
export async function eventually(assert: () => unknown, milliseconds = 10_000) {
  for (const deadline = Date.now() + milliseconds; ; await sleep(25)) {
    try {
      return await assert();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Whether the promise is still unsettled after a while. */
export const stillWaiting = (promise: Promise<unknown>, milliseconds = 300) =>
  Promise.race([promise.then(() => false), sleep(milliseconds, true)]);

export async function listenOnLoopback(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  later(() => server.close());
  return (server.unref().address() as AddressInfo).port;
}

export async function freePort() {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await once(server.close(), 'close');
  return port;
}

/** Written as Pleasanter ships them: a byte order mark, and Windows line ends. */
export function parameterFolder(files: Record<string, object | string | Buffer>) {
  const folder = temporaryFolder();
  for (const [name, content] of Object.entries(files)) {
    const raw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(
      join(folder, name),
      raw ? content : `\uFEFF${JSON.stringify(content, null, 4).replaceAll('\n', '\r\n')}`,
    );
  }
  return folder;
}
