// Writes everything that is derived from the zod schemas and the chart. Needs helm on the PATH.
//
//   node deploy/generate.ts                              refresh the files in this repository
//   node deploy/generate.ts --check                      fail when one of them is stale
//   node deploy/generate.ts --values FILE --out FOLDER   the manifest, bundle and add-on with your own values
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { crdFiles } from './generators/crds.ts';
import { dashboardFile } from './generators/dashboard.ts';
import { inFolder, type Files } from './generators/output.ts';
import { packageFiles } from './generators/packages.ts';
import { referenceFile } from './generators/reference.ts';
import { valuesSchemaFile } from './generators/values.ts';

const program = new Command()
  .option('--check', 'write nothing, and fail when a file is stale')
  .option('--values <file...>', 'Helm values for the manifest, the bundle and the add-on')
  .option('--out <folder>', 'write only those three, to this folder')
  .parse();
const options = program.opts<{ check?: boolean; values?: string[]; out?: string }>();
if (options.values && !options.out) program.error('--values needs --out');

async function write(folder: string, files: Files): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    const target = join(folder, path);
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
}

if (options.out) {
  await write(options.out, await packageFiles(options.values));
} else {
  const root = join(import.meta.dirname, '..');
  await write(root, {
    ...crdFiles(),
    'docs/api.md': referenceFile(),
    'deploy/chart/values.schema.json': valuesSchemaFile(),
    'deploy/chart/files/dashboard.json': dashboardFile(),
  });
  // These render the chart, so they come after its files.
  await write(root, inFolder('deploy', await packageFiles()));
}
