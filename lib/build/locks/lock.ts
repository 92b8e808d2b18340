/** A lock file as a graph. It is read only to tell whom a change concerns: installs always use the file itself. */
export interface LockGraph {
  /** By the reader's own keys. `identity` differs whenever the package's content could. */
  packages: Map<string, { identity: string; dependencies: string[] }>;
  /** By member, as `LockUse.members` names them: the keys of what it depends on directly. */
  members: Map<string, { production: string[]; development: string[] }>;
}

export type LockFormat = 'npm' | 'pnpm' | 'yarn' | 'bun' | 'uv' | 'cargo';

export interface LockUse {
  format: LockFormat;
  /** Relative to the workspace's root. */
  path: string;
  /** Folders in Node's formats, and package names in the others. */
  members: string[];
  /** For a format that does not list its members: what to start from. Of each list, the first key that exists counts. */
  keys?: string[][];
  /** Whether development dependencies take part. */
  development: boolean;
}

/** The identities of all that some members need, in order. `undefined` if the lock file does not know one of them. */
export function lockedFor({ packages, members }: LockGraph, use: LockUse): string[] | undefined {
  const needed = new Set(use.keys?.flatMap((spellings) => spellings.find((key) => packages.has(key)) ?? []));
  for (const name of use.members) {
    const member = members.get(name);
    if (!member) return undefined;
    for (const key of [...member.production, ...(use.development ? member.development : [])]) needed.add(key);
  }
  for (const key of needed) for (const next of packages.get(key)?.dependencies ?? []) needed.add(next);
  return [...new Set([...needed].flatMap((key) => packages.get(key)?.identity ?? []))].sort();
}
