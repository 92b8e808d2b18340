import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { parse, stringify } from 'yaml';
import { packagePath } from '../../../src/bootstrap/package.ts';
import { stockVolumes } from '../../../src/sandbox/volumes.ts';
import { eventually, expect, helm, IMAGES, installOperator, kubectl } from '../../support/index.ts';
import { Namespace, REGISTRY, run, sandbox, system, test } from '../../support/index.ts';
import { OPERATORS, operatorsReady, podRuns, releaseAndCall } from '../../support/install/functions.ts';
import { saying } from '../../support/install/servers.ts';

// One story, in order: a Function is released once, and its pod outlives three operators.
let home: Namespace, other: Namespace, doomed: Namespace;
let firstRun: string[];
let installedByHelm = true;

const FOREIGN = 'example.com/another-controller';
const CRD = ['CustomResourceDefinition', 'functions.funcflow.dev'] as const;
const operatorIsGone = () => eventually(async () => (await system.list('Pod', OPERATORS)).length === 0);

/** The operator calls the Function and repairs it, so it has taken it up again; and it has left its pod alone. */
async function expectUndisturbed(invocation: string) {
  await home.apply({ kind: 'Invocation', metadata: { name: invocation }, spec: { function: 'hello' } });
  await eventually(async () => expect((await home.get('Invocation', invocation)).status.body).toBe('hello'));
  await home.delete('Service', 'hello');
  await eventually(() => home.get('Service', 'hello'));
  expect((await home.waitForPhase('hello', 'Ready')).status.serving).toBe(1);
  expect(await podRuns(home, 'funcflow.dev/function=hello')).toEqual(firstRun);
}

async function removeManifest() {
  const kinds = 'deployment,pdb,service,pvc,serviceaccount,role,rolebinding,clusterrole,clusterrolebinding';
  const ours = 'app.kubernetes.io/instance=funcflow,app.kubernetes.io/managed-by!=Helm';
  await system.kubectl('delete', kinds, `--selector=${ours}`);
  await kubectl('label', 'namespace', system.name, 'pod-security.kubernetes.io/enforce-');
  await operatorIsGone();
}

beforeAll(async () => {
  [home, other, doomed] = await Promise.all([Namespace.create(), Namespace.create(), Namespace.create()]);
  // No pods, which a namespace is slow to remove.
  await doomed.applyFunction('built', { ...saying('built'), deploy: { enabled: false } });
  await other.applyFunction('shared', { ...saying('shared'), deploy: { enabled: false } }, { finalizers: [FOREIGN] });
  await Promise.all([releaseAndCall(home, 'hello'), releaseAndCall(other, 'deleted')]);
  await Promise.all([doomed.waitForPhase('built', 'Built'), other.waitForPhase('shared', 'Built')]);
  firstRun = await podRuns(home, 'funcflow.dev/function=hello');
  expect(firstRun).toHaveLength(1);
});

afterAll(async () => {
  if (!installedByHelm) await removeManifest();
  await installOperator();
  await other.patch('Function', 'shared', { metadata: { finalizers: [] } });
  await Promise.all([home, other, doomed].map((ns) => ns.remove()));
});

test('view may read Functions, and edit and admin may write them', async () => {
  const may = async (role: string, verb: string, ...more: string[]) => {
    const flags = [`--as=${role}`, `--namespace=${home.name}`, ...more];
    return (await run(['kubectl', 'auth', 'can-i', verb, 'functions.funcflow.dev', ...flags], { reject: false }))
      .stdout;
  };
  for (const role of ['view', 'edit', 'admin']) {
    await home.kubectl('create', 'rolebinding', role, `--clusterrole=${role}`, `--user=${role}`);
  }
  const reads = [may('view', 'list'), may('admin', 'list')];
  const writes = [may('edit', 'create'), may('admin', 'delete')];
  expect(await Promise.all([...reads, ...writes])).toEqual(['yes', 'yes', 'yes', 'yes']);
  const refused = [may('view', 'create'), may('admin', 'patch', '--subresource=status')];
  expect(await Promise.all(refused)).toEqual(['no', 'no']);
});

test("an upgrade brings the CRDs up to date and restarts no function's pod", async () => {
  const current = (await system.get(...CRD)).spec;
  await system.patch(...CRD, [{ op: 'remove', path: '/spec/versions/0/additionalPrinterColumns' }]);
  const operator = await podRuns(system, OPERATORS);

  await installOperator('--set=buildConcurrency=5');

  expect(await podRuns(system, OPERATORS)).not.toEqual(operator);
  expect((await system.get(...CRD)).spec).toEqual(current);
  await expectUndisturbed('upgraded');
});

test('after an uninstall functions serve on, and the script lets deletions finish', async () => {
  await helm('uninstall', 'funcflow', `--namespace=${system.name}`);
  installedByHelm = false;
  await operatorIsGone();
  expect((await home.call('hello')).body).toBe('hello');

  const finalizers = async (ns: Namespace, name: string) => (await ns.get('Function', name)).metadata.finalizers;
  await Promise.all([other.delete('Function', 'deleted'), doomed.remove()]);
  expect(await finalizers(other, 'deleted')).toEqual(['funcflow.dev/cleanup']);

  await run([packagePath('deploy/remove-finalizers.sh'), other.name]);
  expect(await other.find('Function', 'deleted')).toBeUndefined();
  expect(await finalizers(other, 'shared')).toEqual([FOREIGN]);
  await eventually(async () => expect(await other.list('Deployment')).toEqual([]));

  await eventually(async () => Boolean((await doomed.get('Function', 'built')).metadata.deletionTimestamp));
  await run([packagePath('deploy/remove-finalizers.sh')]);
  expect(await doomed.find('Function', 'built')).toBeUndefined();
});

test('the plain manifest installs through kustomize, under the restricted pod security standard', async () => {
  const { registry, image } = parse(readFileSync(sandbox.valuesFile, 'utf8'));
  const overlay = mkdtempSync(sandbox.path('overlay-'));
  const variables = {
    FUNCFLOW_REGISTRY: registry,
    FUNCFLOW_INSECURE_REGISTRIES: REGISTRY,
    FUNCFLOW_IMAGE_NODE: IMAGES.node,
  };
  const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
  const patch = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'funcflow', namespace: system.name },
    spec: {
      template: {
        spec: {
          containers: [{ name: 'operator', env }],
          initContainers: [{ name: 'temporal', image: IMAGES.temporal }],
        },
      },
    },
  };
  const kustomization = {
    resources: [relative(overlay, packagePath('deploy/manifest'))],
    images: [{ name: 'funcflow', newName: image.repository, digest: image.digest }],
    patches: [{ patch: stringify(patch) }],
  };
  writeFileSync(join(overlay, 'kustomization.yaml'), stringify(kustomization));
  await eventually(async () => (await system.list('PersistentVolumeClaim')).length === 0);
  await stockVolumes(sandbox);

  await kubectl('apply', '--server-side', '--force-conflicts', '--kustomize', overlay);
  await operatorsReady(system, 1);

  const { labels } = (await system.get('Namespace', system.name)).metadata;
  expect(labels['pod-security.kubernetes.io/enforce']).toBe('restricted');
  await Promise.all([releaseAndCall(home, 'second'), expectUndisturbed('from-manifest')]);
});

test('Helm installs again, and takes over the CRDs and the Functions that it left', async () => {
  await removeManifest();
  await installOperator();
  installedByHelm = true;
  await expectUndisturbed('reinstalled');
  expect((await home.get('Function', 'hello')).metadata.finalizers).toEqual(['funcflow.dev/cleanup']);
  await eventually(async () => !(await doomed.find('Namespace', doomed.name)));
});
