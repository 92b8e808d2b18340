/** The key of a dependency in Yarn's lock file. Newer Yarn adds the protocol in some places and not in others. */
export function yarnKey(name: string, range: string): string {
  return `${name}@${range.replace(/^npm:/, '')}`;
}
