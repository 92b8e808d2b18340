import { terminal } from '../support/errors.ts';
import { inMiB, limits } from '../support/limits.ts';
import type { ObjectReader } from './objects.ts';

export interface TreeEntry {
  path: string;
  id: string;
  /** A submodule is a `commit`. */
  type: 'blob' | 'tree' | 'commit';
  size: number;
  isLink: boolean;
  executable: boolean;
}

const ID_BYTES = 20;
const TYPES: Record<string, TreeEntry['type']> = { '40000': 'tree', '040000': 'tree', '160000': 'commit' };

/** Each entry of a tree is its mode, a space, its name, a NUL and its id. */
export async function readTree(objects: ObjectReader, id: string): Promise<TreeEntry[]> {
  const { size } = await objects.info(id);
  if (size > limits.folderListing)
    throw terminal(
      'SourceTooLarge',
      `the list of one folder is over the limit of ${inMiB(limits.folderListing)}; put fewer files in it`,
    );
  const bytes = await objects.contents(id);
  const entries: TreeEntry[] = [];
  for (let start = 0; start < bytes.length;) {
    const [space, end] = [bytes.indexOf(' ', start), bytes.indexOf(0, start)];
    if (space < 0 || end < space || end + ID_BYTES >= bytes.length)
      throw terminal('InvalidSource', `git's tree ${id} is damaged; check the repository with git fsck`);
    const mode = bytes.toString('latin1', start, space);
    start = end + 1 + ID_BYTES;
    entries.push({
      path: bytes.toString('utf8', space + 1, end),
      id: bytes.toString('hex', end + 1, start),
      type: TYPES[mode] ?? 'blob',
      size: 0,
      isLink: mode === '120000',
      executable: mode.startsWith('1007'),
    });
  }
  const blobs = entries.filter(({ type }) => type === 'blob');
  await Promise.all(blobs.map(async (entry) => (entry.size = (await objects.info(entry.id)).size)));
  return entries;
}
