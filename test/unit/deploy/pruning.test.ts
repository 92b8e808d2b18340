import { expect, test } from 'vitest';
import { deployment } from '../../../lib/serving/dependents/deployment.ts';

function isKept(status: object, recovering: boolean) {
  const releases = [{ status: { workload: 'hello-2-abcdef', ...status } }];
  return deployment.keeps!(
    { releases, recovering, isFinishing: () => false } as any,
    { metadata: { name: 'hello-2-abcdef' } } as any,
  );
}

test.each([
  ['has been replaced', { outcome: 'Succeeded', promotedAt: 'earlier' }, true],
  ['is undone after it took traffic', { outcome: 'Failed', promotedAt: 'earlier' }, true],
  ['failed its gate', { outcome: 'Failed' }, false],
])('after an outage, a release that %s keeps its pods only if they may have traffic', (_, status, kept) => {
  expect(isKept(status, true)).toBe(kept);
  expect(isKept(status, false)).toBe(false);
});
