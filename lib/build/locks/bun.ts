import { parse } from 'jsonc-parser';
import type { LockGraph } from './lock.ts';
import { nearest, runTimeRanges, type Dependent } from './node-modules.ts';

interface BunLock {
  workspaces: Record<string, Dependent & { name?: string }>;
  /** `NAME@VERSION`, and then, by its kind, a registry, its dependencies and a hash. */
  packages: Record<string, (string | Dependent)[]>;
}

/** A key is the chain of names that a package is nested in, such as `express/@types/ms`. */
function placesOf(key: string): string[] {
  const names = key.match(/(@[^/]+\/)?[^/]+/g) ?? [];
  return [...names.map((_, up) => `${names.slice(0, names.length - up).join('/')}/`), ''];
}

export function readBunLock(text: string): LockGraph {
  const { workspaces, packages } = parse(text) as BunLock;
  const graph: LockGraph = { packages: new Map(), members: new Map() };
  for (const [key, entry] of Object.entries(packages)) {
    const ranges = runTimeRanges(entry.find((part) => typeof part === 'object') ?? {});
    const identity = entry.filter((part) => typeof part === 'string').join(' ');
    graph.packages.set(key, { identity, dependencies: nearest(ranges, placesOf(key), packages) });
  }
  for (const [folder, member] of Object.entries(workspaces)) {
    const places = placesOf(folder ? (member.name ?? '') : '');
    graph.members.set(folder, {
      production: nearest(runTimeRanges(member), places, packages),
      development: nearest(member.devDependencies, places, packages),
    });
  }
  return graph;
}
