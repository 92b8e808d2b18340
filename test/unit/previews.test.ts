import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { functionSchema } from '../../crds/function.ts';
import { specInputs } from '../../lib/kube/inputs.ts';
import { chooseBranches, previewName, previewSpec } from '../../lib/preview/previews.ts';

const fromSecret = (name: string) => ({ name: 'A', valueFrom: { secretKeyRef: { name, key: 'a' } } });

function parent(secrets: boolean): any {
  const spec = {
    source: { git: { url: 'https://git.test/a.git', secretRef: { name: 'git' } } },
    build: {
      env: [fromSecret('build')],
      packagesSecretRef: { name: 'packages' },
      secretRef: { name: 'registry' },
      signingSecretRef: { name: 'key' },
    },
    deploy: {
      env: [fromSecret('env')],
      envFrom: [{ secretRef: { name: 'whole' } }, { configMapRef: { name: 'plain' } }],
      volumes: [
        { mountPath: '/a', secret: { secretName: 'volume' } },
        { mountPath: '/b', projected: { sources: [{ secret: { name: 'projected' } }] } },
        { mountPath: '/c', persistentVolumeClaim: { claimName: 'data' } },
      ],
      serviceAccountName: 'powerful',
      route: { host: 'shop.test' },
    },
    invoke: { headers: [fromSecret('header')] },
    schedules: [{ name: 'nightly', cron: '@daily' }],
    previews: { branches: '*', secrets },
  };
  return { metadata: { name: 'shop' }, ...functionSchema.parse({ spec }) };
}

test("a preview's code gets no Secret, claim or service account unless the spec says so", () => {
  const spec = previewSpec(parent(false), 'idea');
  // Only the operator and the nodes read these two Secrets.
  expect(specInputs(spec)).toEqual(['Secret/git', 'Secret/registry', 'ConfigMap/plain']);
  expect(spec).toMatchObject({
    build: { secretRef: undefined, projectSecrets: false },
    deploy: { volumes: [], serviceAccountName: undefined },
  });

  const trusted = previewSpec(parent(true), 'idea');
  expect(specInputs(trusted)).toEqual(specInputs(parent(true).spec).filter((name) => name !== 'Secret/key'));
  expect([trusted.schedules, trusted.previews, trusted.deploy.route, trusted.deploy.autoscale?.min]).toEqual([
    undefined,
    undefined,
    undefined,
    0,
  ]);
});

test('any branch gets a name of its own that a Function can have', async () => {
  await fc.assert(
    fc.property(
      fc.stringMatching(/^[a-z][-a-z0-9]{0,62}$/),
      fc.uniqueArray(fc.string({ unit: 'grapheme', minLength: 1 })),
      (name, branches) => {
        const names = branches.map((branch) => previewName(name, branch));
        for (const one of names) expect(one).toMatch(/^[a-z][-a-z0-9]{0,48}[a-z0-9]$/);
        expect(new Set(names).size).toBe(names.length);
      },
    ),
    { seed: 1 },
  );
});

test('a branch keeps its preview when others come, and a pattern is text apart from its stars', () => {
  const branches = ['pr.1/a', 'pr.1/b/c', 'pr.1/z', 'prx1/a', 'main'];
  expect(chooseBranches({ branches: 'pr.1/*', max: 2 }, branches, ['pr.1/z', 'pr.1/gone'])).toEqual({
    chosen: ['pr.1/z', 'pr.1/a'],
    waiting: ['pr.1/b/c'],
  });
});
