import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A path in this package, whether the code runs from src/ or from dist/. */
export function packagePath(...parts: string[]): string {
  let folder = import.meta.dirname;
  while (!existsSync(join(folder, 'package.json')) && folder !== dirname(folder)) folder = dirname(folder);
  return join(folder, ...parts);
}
