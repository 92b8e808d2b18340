import type { LockGraph } from './lock.ts';
import { nearest, runTimeRanges, type Dependent } from './node-modules.ts';

type Entry = Dependent & { version?: string; integrity?: string; resolved?: string; link?: boolean };

/** package-lock.json from version 2 on, which is where workspaces began. */
export function readNpmLock(text: string): LockGraph {
  const { packages } = JSON.parse(text) as { packages: Record<string, Entry> };
  const graph: LockGraph = { packages: new Map(), members: new Map() };
  for (const [path, entry] of Object.entries(packages)) {
    const parts = path ? path.split('/') : [];
    const places = [
      ...parts.map((_, up) => `${parts.slice(0, parts.length - up).join('/')}/node_modules/`),
      'node_modules/',
    ];
    const dependencies = nearest(runTimeRanges(entry), places, packages);
    if (!parts.includes('node_modules')) {
      graph.members.set(path, {
        production: dependencies,
        development: nearest(entry.devDependencies, places, packages),
      });
      continue;
    }
    // Not its place, which moves when another member's dependencies are hoisted.
    const name = path.split('node_modules/').at(-1);
    graph.packages.set(path, {
      identity: `${name}@${entry.version} ${entry.integrity ?? entry.resolved}`,
      dependencies,
    });
  }
  return graph;
}
