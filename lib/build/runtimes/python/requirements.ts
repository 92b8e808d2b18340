// Finds the files and folders that a requirements file refers to. The install is given the file itself.
import { terminal } from '../../../support/errors.ts';
import { limits } from '../../../support/limits.ts';
import type { Folder } from '../../files.ts';

const INCLUDE = /^(?:-[rc]|--requirement|--constraint)[\s=]{0,16}(\S+)/;
const FLAG = /^(?:-[ef]|--editable|--find-links)[\s=]{0,16}/;
const FILE_URL = /(?:^|@\s{0,16})(?:file:(?:\/\/(?=\.)|\/\/\/\$\{PROJECT_ROOT\}\/)?|\{root:uri\}\/)(\S+)/;

/** The path in a requirement that names a file or folder of the project. */
export function localPath(requirement: string): string | undefined {
  const target = requirement.replace(FLAG, '').replace(/^["']/, '');
  const [first = ''] = target.split(/[\s["';#]/, 1);
  const isPath =
    /^\.|^[\w.-]+\/|^[\w.-]+\.(whl|zip|tar\.gz)$/.test(first) || (FLAG.test(requirement) && !first.includes(':'));
  return FILE_URL.exec(target)?.[1]?.split(/[#[]/, 1)[0] ?? (isPath ? first : undefined);
}

export interface Requirements {
  /** The file and those that it includes, relative to the function's folder. */
  files: string[];
  localPaths: string[];
  isEmpty: boolean;
}

export async function readRequirements(folder: Folder, name: string): Promise<Requirements> {
  const found: Requirements = { files: [name], localPaths: [], isEmpty: true };
  for (const file of found.files) {
    for (const line of ((await folder.text(file)) ?? '').split('\n').map((one) => one.trim())) {
      if (!line || line.startsWith('#')) continue;
      found.isEmpty = false;
      const included = INCLUDE.exec(line)?.[1]?.replace(/["']/g, '');
      const local = included ? undefined : localPath(line);
      if (local) found.localPaths.push(local);
      if (!included || included.includes('://')) continue;
      const path = folder.relative(folder.folder(`${file}/../${included}`));
      if (!found.files.includes(path)) found.files.push(path);
      if (found.files.length > limits.workspaceMembers)
        throw terminal('SourceTooLarge', `${name} includes over ${limits.workspaceMembers} files; include fewer`);
    }
  }
  return found;
}
