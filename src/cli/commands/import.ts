import { dirname } from 'node:path';
import { convert } from '../import/convert.ts';
import type { ImportOptions } from '../import/imported.ts';
import { inputName, readInput } from '../input.ts';
import type { OutputOptions } from '../options.ts';
import { printManifests } from '../output.ts';

export async function importFile(file: string, options: ImportOptions & OutputOptions): Promise<void> {
  const input = {
    name: inputName(file),
    bytes: await readInput(file),
    folder: dirname(file),
    environment: process.env,
  };
  const { functions, notes } = convert(input, options);
  for (const note of notes) console.error(`warning: ${note}`);
  await printManifests(functions, options.output);
}
