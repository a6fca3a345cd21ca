import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '../support/clean-up';
import { ROOT } from '../support/helpers';
import { run, start } from '../support/processes';

const PROGRAM = `
const sessions = createClient({ url: process.argv[2], apiKey: process.argv[3], savePerUser: true });
sessions.set('k', 'v').then(() => sessions.get('k')).then((value) => console.log(value));`;

const TYPED = `import { createClient } from 'pleasanter-sessions/client';
export const count: Promise<number> = createClient().json<number>().update('n', (n = 0) => n + 1);
// @ts-expect-error A value is a string.
void createClient().set('k', 1);`;

it('the packed package serves, and its client imports with its types', async () => {
  const folder = temporaryFolder();
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  const succeed = async (command: string, words: string[], cwd = folder) => {
    const outcome = await run(command, words, {}, cwd);
    expect(outcome).toMatchObject({ code: 0 });
    return outcome.stdout;
  };

  await succeed('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], ROOT);
  const [tarball] = readdirSync(folder);
  write('package.json', '{"private": true, "scarfSettings": {"enabled": false}}');
  await succeed('npm', ['install', `./${tarball}`]);

  const server = start(
    join(folder, 'node_modules/.bin/pleasanter-sessions'),
    ['serve', '--port', '0'],
    {},
    folder,
  );
  const [, url, key] = await server.prints(/Serving at (\S+)[^]*"ApiKey":"(\w+)"/);
  for (const path of ['client.js', 'docs/swagger-ui-bundle.js'])
    expect((await fetch(`${url}/api/sessions/${path}`)).status).toBe(200);

  write('esm.mjs', `import { createClient } from 'pleasanter-sessions/client';${PROGRAM}`);
  write(
    'common.cjs',
    `const { createClient } = require('pleasanter-sessions/client');${PROGRAM}
    if (Object.keys(require.cache).some((file) => !/common.cjs|libs.client/.test(file))) throw new Error('It loads the server');`,
  );
  for (const file of ['esm.mjs', 'common.cjs'])
    expect(await succeed(process.execPath, [file, url, key])).toBe('v\n');

  for (const file of ['typed.mts', 'typed.cts']) write(file, TYPED);
  await succeed(join(ROOT, 'node_modules/.bin/tsc'), [
    '--strict',
    '--noEmit',
    '--module',
    'nodenext',
    'typed.mts',
    'typed.cts',
  ]);
}, 900_000);
