// What the lock files that record a node_modules tree have in common.

export type Ranges = Record<string, string>;

export interface Dependent {
  dependencies?: Ranges;
  optionalDependencies?: Ranges;
  peerDependencies?: Ranges;
  devDependencies?: Ranges;
}

export function runTimeRanges({ dependencies, optionalDependencies, peerDependencies }: Dependent): Ranges {
  return { ...peerDependencies, ...dependencies, ...optionalDependencies };
}

/** Finds each name as Node does: in the nearest place that has it. `places` are key prefixes, nearest first. */
export function nearest(ranges: Ranges | undefined, places: string[], packages: object): string[] {
  return Object.keys(ranges ?? {}).flatMap(
    (name) => places.map((place) => place + name).find((key) => Object.hasOwn(packages, key)) ?? [],
  );
}
