// A working folder as the CLI uploads it: gzipped tars, cut into pieces that each fit a Secret.
import { hash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { extract } from 'tar-stream';
import type { Upload } from '../../crds/source.ts';
import type { Kube } from '../kube/client.ts';
import { kinds } from '../kube/kinds.ts';
import type { DataObject } from '../kube/objects.ts';
import { terminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import { inMiB, limits } from '../support/limits.ts';
import { checkSourceSize, memorySource, type MemoryFile, type Source } from './source.ts';

export const PIECE_KEY = 'piece';
const AGAIN = 'run funcflow deploy --from again';

type Archive = { files: [string, MemoryFile][]; bytes: number };

/** A piece's name ends in this, so the name alone says what it holds. */
export function pieceId(bytes: Buffer): string {
  return hash('sha256', bytes).slice(0, 20);
}

export function uploadTooLarge(): Error {
  return terminal(
    'SourceTooLarge',
    `the folder is over the limit of ${inMiB(limits.uploadSize)} for an upload; list what the function does not need in .funcignore, or deploy from git`,
  );
}

async function unpack(gzipped: Buffer): Promise<Archive> {
  // Each file also has a header in the tar.
  const tar = await promisify(gunzip)(gzipped, { maxOutputLength: 2 * limits.uploadSize });
  const entries = extract();
  entries.end(tar);
  const files: Archive['files'] = [];
  for await (const entry of entries) {
    const { name, type, linkname, mode = 0 } = entry.header;
    const isLink = type === 'symlink';
    const read = await buffer(entry);
    const content = isLink ? Buffer.from(linkname ?? '') : read;
    const file = { id: pieceId(content), size: content.length, isLink, executable: !isLink && (mode & 0o100) !== 0 };
    if (isLink || type === 'file') files.push([name, { ...file, content }]);
  }
  return { files, bytes: tar.length };
}

/** Reads uploads. A save changes one archive, and the others are not read again. */
export class Uploads {
  readonly #kube: Kube;
  readonly #archives = new LRUCache<string, Archive>({
    maxSize: 2 * limits.uploadSize,
    sizeCalculation: ({ bytes }) => bytes + 1000,
    ttl: 10 * 60_000,
    ttlAutopurge: true,
  });

  constructor(kube: Kube) {
    this.#kube = kube;
  }

  async source(namespace: string, { archives }: Upload): Promise<Source> {
    const all: Archive['files'][] = [];
    let bytes = 0;
    for (const names of archives) {
      const key = hashOf([namespace, names]);
      const archive = this.#archives.get(key) ?? (await this.#read(namespace, names));
      this.#archives.set(key, archive);
      if ((bytes += archive.bytes) > 2 * limits.uploadSize) throw uploadTooLarge();
      all.push(archive.files);
    }
    const files = new Map(all.flat().sort(([a], [b]) => (a < b ? -1 : 1)));
    checkSourceSize(files);
    return memorySource('source.upload', hashOf(archives), files);
  }

  async #read(namespace: string, names: string[]): Promise<Archive> {
    const pieces: Buffer[] = [];
    for (const name of names) {
      const secret = await this.#kube.get<DataObject>(kinds.secret, { namespace, name });
      const piece = Buffer.from(secret?.data?.[PIECE_KEY] ?? '', 'base64');
      if (!name.endsWith(pieceId(piece)))
        throw terminal('InvalidSource', `the Secret "${name}" of source.upload is gone, or was changed; ${AGAIN}`);
      pieces.push(piece);
    }
    return unpack(Buffer.concat(pieces)).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ERR_BUFFER_TOO_LARGE') throw uploadTooLarge();
      throw terminal('InvalidSource', `source.upload has an archive that is no gzipped tar; ${AGAIN}`);
    });
  }
}
