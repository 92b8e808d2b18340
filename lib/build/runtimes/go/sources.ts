import { posix } from 'node:path';
import { isWithin, parentOf } from '../../../source/snapshot.ts';
import { decodeText, type Folder } from '../../files.ts';
import type { Context } from '../runtime.ts';
import { parseGoFile, type GoFile } from './go-file.ts';

const MOST_FILES = 2000;
const MOST_BYTES = 32 * 1024 * 1024;
const LARGEST_FILE = 4 * 1024 * 1024;

/** True for a file that the go command compiles into a program. */
export function isGoSource(name: string): boolean {
  return name.endsWith('.go') && !name.endsWith('_test.go') && !/^[._]/.test(name);
}

export interface Package {
  files: GoFile[];
  /** False if some file was not read: a link, a huge one, or one too many. */
  complete: boolean;
}

/** Reads a repository's Go code, within bounds. The function's own folder is seen without what .funcignore excludes. */
export class Sources {
  readonly #context: Pick<Context, 'files' | 'folder'>;
  readonly #ownNames: Map<string, string[]>;
  readonly #packages = new Map<string, Promise<Package>>();
  #files = MOST_FILES;
  #bytes = MOST_BYTES;

  constructor(context: Pick<Context, 'files' | 'folder'>) {
    this.#context = context;
    this.#ownNames = Map.groupBy(context.files.paths, parentOf);
  }

  /** The files directly in a folder. */
  async names(folder: Folder): Promise<string[]> {
    const own = this.#ownPath(folder);
    return own === undefined ? folder.names() : (this.#ownNames.get(own) ?? []).map((path) => posix.basename(path));
  }

  text(folder: Folder, name: string): Promise<string | undefined> {
    const own = this.#ownPath(folder);
    return own === undefined ? folder.text(name) : this.#context.files.text(posix.join(own, name));
  }

  package(folder: Folder): Promise<Package> {
    const found = this.#packages.get(folder.path) ?? this.#read(folder);
    this.#packages.set(folder.path, found);
    return found;
  }

  async #read(folder: Folder): Promise<Package> {
    const found: Package = { files: [], complete: true };
    for (const name of (await this.names(folder)).filter(isGoSource)) {
      const bytes = await this.#bytesOf(folder, name);
      if (bytes) found.files.push(parseGoFile(decodeText(bytes)));
      else found.complete = false;
    }
    return found;
  }

  async #bytesOf(folder: Folder, name: string): Promise<Buffer | undefined> {
    const { files } = this.#context;
    const own = this.#ownPath(folder.folder(name));
    const size = own === undefined ? (await folder.file(name))?.size : files.has(own) ? files.size(own) : undefined;
    if (size === undefined || size > Math.min(LARGEST_FILE, this.#bytes) || this.#files === 0) return undefined;
    this.#files -= 1;
    this.#bytes -= size;
    return own === undefined ? folder.bytes(name) : files.bytes(own);
  }

  #ownPath(folder: Folder): string | undefined {
    const own = this.#context.folder;
    return isWithin(own.path, folder.path) && !isWithin('..', folder.path) ? own.relative(folder) : undefined;
  }
}
