import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { cachePath, fingerprint } from '../../../src/bootstrap/toolchain.js';
import { outputOf } from '../pods.ts';
import type { Workspace } from '../workspace.ts';
import type { Texts } from './project.ts';

const SEPARATOR = '=====';

/** Keeps a lock file outside the checkout, so that later runs build the same versions. */
export async function cachedLock(inputs: unknown, make: () => Promise<string>): Promise<string> {
  const file = cachePath('bench', `${fingerprint(inputs)}.lock`);
  if (!existsSync(file)) {
    mkdirSync(cachePath('bench'), { recursive: true });
    writeFileSync(`${file}.${process.pid}`, await make());
    renameSync(`${file}.${process.pid}`, file);
  }
  return readFileSync(file, 'utf8');
}

/** What each script prints. They run in turn in one pod, because the host need not have the language's tools. */
export async function locksFromPod(space: Workspace, image: string, files: Texts, scripts: string[]) {
  const script = scripts.join(`\necho ${SEPARATOR}\n`);
  const output = await cachedLock([image, files, script], () => outputOf(space, image, files, script));
  return output.split(`${SEPARATOR}\n`);
}
