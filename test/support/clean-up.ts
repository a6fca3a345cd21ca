import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const tasks: (() => unknown)[] = [];

/** Runs when the test file ends, last in first out. */
export function later(task: () => unknown) {
  tasks.push(task);
}

export async function cleanUp() {
  for (let task = tasks.pop(); task; task = tasks.pop()) await task();
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'sessions-test-'));
  later(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
