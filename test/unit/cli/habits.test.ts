import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import manifest from '../../../package.json' with { type: 'json' };
import { packagePath } from '../../../src/bootstrap/package.ts';
import { tempFolder } from '../../support/mocks.ts';

const launcher = packagePath(manifest.bin.funcflow);
const funcflow = async (...args: string[]) => (await execa('node', [launcher, ...args])).stdout;

test('--version prints that of the package', async () => {
  expect(await funcflow('--version')).toBe(manifest.version);
});

test.for([
  ['ro', 'rollback'],
  ['deploy hello --fr', '--from'],
  ['promote hello --approval M', 'Manual'],
])('bash completes "%s"', async ([typed, word]) => {
  const script = `funcflow() { node "$0" "$@"; }
    source <(funcflow completion bash)
    COMP_WORDS=(funcflow ${typed}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    _funcflow; echo "\${COMPREPLY[@]}"`;
  expect((await execa('bash', ['-c', script, launcher])).stdout).toBe(word);
});

test('import takes each func.yaml below a folder, with its path in the repository', async () => {
  const dir = tempFolder();
  await execa('git', ['init', dir]);
  for (const [folder, name] of Object.entries({ 'fn/a': 'a', 'fn/b/c': 'c', 'fn/a/node_modules/x': 'x' })) {
    mkdirSync(join(dir, folder), { recursive: true });
    writeFileSync(join(dir, folder, 'func.yaml'), `name: ${name}\nruntime: node`);
  }
  const printed = await funcflow('import', join(dir, 'fn'), '--git=https://git.example.com/all.git');
  expect(parseAllDocuments(printed).map((document) => document.toJS().spec.source.git.path)).toEqual([
    'fn/a',
    'fn/b/c',
  ]);
});
