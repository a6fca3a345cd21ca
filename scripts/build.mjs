import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { buildSync } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, ['node_modules/@nestjs/cli/bin/nest.js', 'build'], { stdio: 'inherit' });
buildSync({
  entryPoints: ['libs/client/src/index.ts'],
  outfile: 'dist/client.mjs',
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
});
chmodSync('dist/apps/cli/src/main.js', 0o755);
writeFileSync('dist/build-stamp', '');
