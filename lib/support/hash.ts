import { createHash } from 'node:crypto';

function sortKeys(_key: string, value: unknown): unknown {
  if (!value || typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A hash of JSON data that does not depend on the order of keys. Releases and cache tags hold these, so it must not change. */
export function hashOf(value: unknown): string {
  return createHash('sha256')
    .update(JSON.stringify([value], sortKeys))
    .digest('hex')
    .slice(0, 24);
}
