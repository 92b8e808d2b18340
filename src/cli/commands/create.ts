import { cpSync, existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { RuntimeName } from '../../../crds/source.ts';
import { shellQuote } from '../../../lib/build/shell.ts';
import { packagePath } from '../../bootstrap/package.ts';
import { runtimeOption } from '../folder.ts';
import { functionName } from '../import/imported.ts';

/** What a runtime's own tools leave in a working folder. */
const IGNORED: Record<RuntimeName, string[]> = {
  node: ['node_modules/'],
  typescript: ['node_modules/', 'build/'],
  python: ['.venv/', '__pycache__/'],
  go: ['bin/'],
  java: ['target/'],
  rust: ['target/'],
  static: [],
  dockerfile: [],
};

export function create(dir: string, options: { runtime?: string }): void {
  const runtime = runtimeOption(options.runtime) ?? 'node';
  if (existsSync(dir) && (!statSync(dir).isDirectory() || readdirSync(dir).some((name) => name !== '.git')))
    throw new Error(`${dir} is not an empty folder; name a new one`);
  const left = ['function.yaml', ...IGNORED[runtime].map((name) => name.replace('/', ''))];
  const example = packagePath('examples', runtime);
  cpSync(example, dir, { recursive: true, filter: (path) => path === example || !left.includes(basename(path)) });
  writeFileSync(join(dir, '.gitignore'), ['.env', ...IGNORED[runtime], ''].join('\n'));
  const name = functionName(basename(resolve(dir)));
  console.log(
    `Created a ${runtime} function in ${dir}. Release it with:\n  funcflow deploy ${name} --from ${shellQuote(dir)}`,
  );
}
