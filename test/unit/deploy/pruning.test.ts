import { expect, test } from 'vitest';
import { deployment } from '../../../activities/deploy/dependents/deployment.ts';
import { labels } from '../../../crds/names.ts';

const release = (number: number, stage: string) => ({ number, stage, plan: ['deploy', 'invoke', 'promote'] });

function isKept(status: object, recovering: boolean) {
  const live = { metadata: { labels: { [labels.release]: '2' } } };
  return deployment.keeps!({ fn: { status }, recovering } as any, live as any);
}

test.each([
  ['has been replaced', { attempt: release(3, 'promote'), releases: [release(2, 'promote')] }, true],
  ['is undone during its promotion', { attempt: release(2, 'promote'), releases: [] }, true],
  ['failed its gate', { attempt: release(2, 'invoke'), releases: [] }, false],
])('after an outage, a release that %s keeps its pods only if they may have traffic', (_, status, kept) => {
  expect(isKept(status, true)).toBe(kept);
  expect(isKept(status, false)).toBe(false);
});
