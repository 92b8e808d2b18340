import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { runtimeName, type RuntimeName } from '../../crds/source.ts';

/** The top of the repository that holds a folder. Outside of one, a workspace may begin anywhere above. */
function repositoryOf(folder: string): string {
  return existsSync(join(folder, '.git')) || folder === dirname(folder) ? folder : repositoryOf(dirname(folder));
}

export function locate(dir: string): { root: string; path: string } {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${dir} is not a folder; name the function's folder`);
  const folder = realpathSync(dir);
  const root = repositoryOf(folder);
  return { root, path: relative(root, folder) };
}

export function runtimeOption(name: string | undefined): RuntimeName | undefined {
  const { data, success } = runtimeName.optional().safeParse(name);
  if (!success) throw new Error(`--runtime must be one of ${runtimeName.options.join(', ')}`);
  return data;
}
