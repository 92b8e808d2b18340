import { parse } from 'smol-toml';
import { z } from 'zod';
import type { LockGraph } from './lock.ts';

const lockFile = z.object({
  package: z
    .array(
      z.object({
        name: z.string(),
        version: z.string(),
        source: z.string().optional(),
        checksum: z.string().optional(),
        dependencies: z.array(z.string()).default([]),
      }),
    )
    .default([]),
});

/** Cargo.lock does not tell development dependencies from the others, so a change to one concerns its member too. */
export function readCargoLock(text: string): LockGraph {
  const entries = lockFile.parse(parse(text)).package.map((entry) => {
    const short = `${entry.name} ${entry.version}`;
    // A dependency names a git source without its commit.
    return { ...entry, short, key: entry.source ? `${short} (${entry.source.split('#', 1)[0] ?? ''})` : short };
  });
  // A dependency is written with as few of name, version and source as tell it from the others.
  const keys = new Map<string, string>();
  for (const { name, short, key } of entries) keys.set(name, key).set(short, key);
  for (const { key, short, source } of entries) keys.set(key, key).set(source ? `${short} (${source})` : key, key);

  const graph: LockGraph = { packages: new Map(), members: new Map() };
  for (const { name, short, key, source, checksum, dependencies } of entries) {
    graph.packages.set(key, {
      identity: [short, source, checksum].filter(Boolean).join(' '),
      dependencies: dependencies.flatMap((dependency) => keys.get(dependency) ?? []),
    });
    if (!source) graph.members.set(name, { production: [key], development: [] });
  }
  return graph;
}
