// Lets `npm start` and `npm test` work in a fresh clone, and after a pull. It may import only Node itself.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command) {
  const { status } = spawnSync(command, { shell: true, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) run('npm ci --include=dev');

const sources = ['apps', 'libs', 'migrations'].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((file) => join(folder, file)),
);
const built = modified('dist/build-stamp');
if (sources.some((source) => modified(source) > built)) run('npm run build');
