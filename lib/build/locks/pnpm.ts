import { parseAllDocuments } from 'yaml';
import { joinPaths } from '../../source/snapshot.ts';
import type { LockGraph } from './lock.ts';

type References = Record<string, string | { version: string }>;
type Entry = Partial<Record<'dependencies' | 'optionalDependencies' | 'devDependencies', References>> & {
  resolution?: object;
};

interface PnpmLock {
  importers: Record<string, Entry>;
  packages?: Record<string, Entry>;
  /** From format 9 on, dependencies are here and hashes in `packages`. */
  snapshots?: Record<string, Entry>;
}

export function readPnpmLock(text: string): LockGraph {
  // An earlier document locks pnpm itself.
  const document = parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false }).at(-1);
  const { importers, packages = {}, snapshots = packages } = document?.toJS() as PnpmLock;
  const keysOf = (references: References = {}): string[] =>
    Object.entries(references).flatMap(([name, reference]) => {
      const version = typeof reference === 'string' ? reference : reference.version;
      // As formats 9, 6 and 5 write a key, and as all do for an alias or a URL.
      const spellings = [`${name}@${version}`, `/${name}@${version}`, `/${name}/${version}`, version];
      return spellings.find((key) => Object.hasOwn(snapshots, key)) ?? [];
    });
  const runTimeKeys = (entry: Entry): string[] => keysOf({ ...entry.dependencies, ...entry.optionalDependencies });

  const graph: LockGraph = { packages: new Map(), members: new Map() };
  for (const [key, entry] of Object.entries(snapshots)) {
    const { resolution } = packages[key] ?? packages[key.split('(', 1)[0] ?? ''] ?? {};
    graph.packages.set(key, { identity: `${key} ${JSON.stringify(resolution)}`, dependencies: runTimeKeys(entry) });
  }
  for (const [folder, entry] of Object.entries(importers))
    graph.members.set(joinPaths(folder), {
      production: runTimeKeys(entry),
      development: keysOf(entry.devDependencies),
    });
  return graph;
}
