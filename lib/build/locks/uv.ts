import { parse } from 'smol-toml';
import type { LockGraph } from './lock.ts';

interface Reference {
  name: string;
  /** These two are there only if the name is locked more than once. */
  version?: string;
  source?: Record<string, string>;
  extra?: string[];
}

interface Entry extends Reference {
  dependencies?: Reference[];
  'optional-dependencies'?: Record<string, Reference[]>;
  'dev-dependencies'?: Record<string, Reference[]>;
  sdist?: { hash?: string };
  wheels?: { hash?: string }[];
}

const LOCAL = ['editable', 'virtual', 'directory'];

function keyOf({ name, version, source }: Reference): string {
  return `${name} ${version ?? ''} ${JSON.stringify(source)}`;
}

/** Each extra of a package is a node of its own, so that it concerns only those who ask for it. */
export function readUvLock(text: string): LockGraph {
  const { package: entries } = parse(text) as unknown as { package: Entry[] };
  const byName = Map.groupBy(entries, ({ name }) => name);
  const keysOf = (references: Reference[] = []): string[] =>
    references.flatMap(({ name, version, extra = [] }) =>
      (byName.get(name) ?? [])
        .filter((entry) => !version || entry.version === version)
        .flatMap((entry) => [keyOf(entry), ...extra.map((one) => `${keyOf(entry)} [${one}]`)]),
    );

  const graph: LockGraph = { packages: new Map(), members: new Map() };
  for (const entry of entries) {
    const key = keyOf(entry);
    const hashes = [entry.sdist, ...(entry.wheels ?? [])].map((file) => file?.hash);
    const dependencies = keysOf(entry.dependencies);
    graph.packages.set(key, { identity: `${key} ${hashes.join()}`, dependencies });
    for (const [extra, references] of Object.entries(entry['optional-dependencies'] ?? {}))
      graph.packages.set(`${key} [${extra}]`, { identity: `${key} [${extra}]`, dependencies: keysOf(references) });
    if (!LOCAL.some((kind) => entry.source?.[kind] !== undefined)) continue;
    const development = keysOf(Object.values(entry['dev-dependencies'] ?? {}).flat());
    graph.members.set(entry.name, { production: dependencies, development });
  }
  return graph;
}
