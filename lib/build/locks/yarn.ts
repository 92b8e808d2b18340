import { parseSyml } from '@yarnpkg/parsers';
import type { LockGraph } from './lock.ts';
import type { Dependent } from './node-modules.ts';
import { yarnKey } from './yarn-key.ts';

type Entry = Dependent & Partial<Record<'version' | 'resolution' | 'resolved' | 'checksum' | 'integrity', string>>;

/** The name in `NAME@RANGE`, under which every version of it is filed too. */
function nameIn(descriptor: string): string {
  return descriptor.slice(0, descriptor.indexOf('@', 1));
}

/** Both of Yarn's formats. Neither tells a member's two kinds of dependencies apart, so `LockUse.keys` does. */
export function readYarnLock(text: string): LockGraph {
  const packages: LockGraph['packages'] = new Map();
  const byName = new Map<string, string[]>();
  for (const [descriptors, entry] of Object.entries(parseSyml(text) as Record<string, Entry>)) {
    if (descriptors === '__metadata') continue;
    const { version, resolution, resolved, checksum, integrity } = entry;
    const isMember = resolution?.includes('@workspace:');
    const ranges = Object.entries(isMember ? {} : { ...entry.dependencies, ...entry.optionalDependencies });
    const dependencies = ranges.map(([name, range]) => yarnKey(name, range));
    for (const descriptor of descriptors.split(', ')) {
      const name = nameIn(descriptor);
      const key = yarnKey(name, descriptor.slice(name.length + 1));
      packages.set(key, {
        identity: `${resolution ?? `${name}@${version}`} ${checksum ?? integrity ?? resolved}`,
        dependencies,
      });
      byName
        .set(name, byName.get(name) ?? [])
        .get(name)
        ?.push(key);
    }
  }
  // `resolutions` and catalogs replace a range with another, so one that is not listed may be any version of its name.
  for (const [name, keys] of byName) packages.set(name, { identity: name, dependencies: keys });
  for (const entry of packages.values())
    entry.dependencies = entry.dependencies.map((key) => (packages.has(key) ? key : nameIn(key)));
  return { packages, members: new Map() };
}
