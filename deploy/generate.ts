import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { crdFiles } from './generators/crds.ts';

const root = join(import.meta.dirname, '..');
const { values: options } = parseArgs({ options: { check: { type: 'boolean' } } });

const files = { ...crdFiles() };

for (const [path, content] of Object.entries(files)) {
  const target = join(root, path);
  if ((await readFile(target, 'utf8').catch(() => undefined)) === content) continue;
  if (options.check) {
    console.error(`${path} is stale. Run: node deploy/generate.ts`);
    process.exitCode = 1;
  } else {
    await mkdir(dirname(target), { recursive: true });
    await writeFile(target, content);
    console.log(`Wrote ${path}`);
  }
}
