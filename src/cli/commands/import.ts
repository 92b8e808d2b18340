import { statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { joinPaths } from '../../../lib/source/snapshot.ts';
import { locate } from '../folder.ts';
import { convert, refuseRepeats } from '../import/convert.ts';
import type { Imported, ImportOptions } from '../import/imported.ts';
import { inputName, readInput } from '../input.ts';
import type { OutputOptions } from '../options.ts';
import { printManifests } from '../output.ts';

async function fromFile(file: string, options: ImportOptions): Promise<Imported> {
  const input = {
    name: inputName(file),
    bytes: await readInput(file),
    folder: dirname(file),
    environment: process.env,
  };
  return convert(input, options);
}

/** Each func.yaml's path is that of its folder in the repository. */
async function fromFolder(dir: string, options: ImportOptions): Promise<Imported> {
  const { globby } = await import('globby');
  const found = await globby('**/{func.yaml,stack.yml,stack.yaml}', {
    cwd: dir,
    gitignore: true,
    ignore: ['**/node_modules', 'template'],
  });
  if (found.length === 0) throw new Error(`${dir} has no func.yaml and no stack.yml; name a file`);
  const { root, path } = locate(dir);
  const start = options.path ?? (relative('/', root) ? path : '');
  const all: Imported[] = [];
  for (const file of found.sort()) {
    const own = { ...options, path: options.git && (joinPaths(start, dirname(file)) || undefined) };
    all.push(await fromFile(join(dir, file), basename(file) === 'func.yaml' ? own : { namespace: options.namespace }));
  }
  const imported = { functions: all.flatMap(({ functions }) => functions), notes: all.flatMap(({ notes }) => notes) };
  refuseRepeats(dir, imported);
  return imported;
}

export async function importFile(path: string, options: ImportOptions & OutputOptions): Promise<void> {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const { functions, notes } = await (isFolder ? fromFolder : fromFile)(path, options);
  for (const note of notes) console.error(`warning: ${note}`);
  await printManifests(functions, options.output);
}
