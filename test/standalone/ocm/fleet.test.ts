// It takes Helm's install out of the sandbox and leaves OCM's in, so it runs last.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { addOnFiles } from '../../../deploy/generators/ocm.ts';
import { packagePath } from '../../../src/bootstrap/package.ts';
import { OPERATOR_REPOSITORY, OPERATOR_TAG, RUNTIME_IMAGES } from '../../../src/sandbox/images/names.ts';
import { BASE_REGISTRY } from '../../../src/sandbox/network.ts';
import { stockVolumes } from '../../../src/sandbox/volumes.ts';
import {
  consistently,
  env,
  eventually,
  expect,
  helm,
  kubectl,
  Namespace,
  REGISTRY,
  run,
  sandbox,
  system,
  test,
} from '../../support/index.ts';
import { operatorsReady } from '../../support/install/functions.ts';
import { tempFolder } from '../../support/mocks.ts';
import { conditionOf, saying } from '../../support/serving.ts';
import { FIRST, joinCluster, kubectlOn, setCondition, startHub, startProcess, startSecondCluster } from './hub.ts';

async function applyAddOn(): Promise<void> {
  const dir = tempFolder();
  for (const [name, text] of Object.entries(await addOnFiles(OPERATOR_TAG, [sandbox.valuesFile]))) {
    const own = text
      .replace('value: registry.example.com', `value: ${REGISTRY}/functions`)
      .replace('value: funcflow\n', `value: ${OPERATOR_REPOSITORY}\n`);
    writeFileSync(join(dir, name), own);
  }
  await eventually(() => kubectl('apply', '--server-side', '--kustomize', dir));
  await setCondition(
    '/apis/cluster.open-cluster-management.io/v1beta2/namespaces/funcflow-hub/managedclustersetbindings/global',
    'Bound',
  );
}

/** The second cluster has no node for the add-on's pod. This operator uses the first one's Temporal. */
function startSecondOperator(kubeconfig: string): void {
  startProcess('operator', [process.execPath, packagePath('dist/operator.js')], {
    KUBECONFIG: kubeconfig,
    TEMPORAL_ADDRESS: env.TEMPORAL_ADDRESS,
    FUNCFLOW_CLUSTER_NAME: 'edge-2',
    FUNCFLOW_NAMESPACE: 'funcflow-system',
    FUNCFLOW_REGISTRY: `${REGISTRY}/functions`,
    FUNCFLOW_INSECURE_REGISTRIES: `${REGISTRY},${BASE_REGISTRY}`,
    FUNCFLOW_RUNTIMES: JSON.stringify(RUNTIME_IMAGES),
    FUNCFLOW_WORK_DIR: tempFolder(),
  });
}

test('the add-on installs Funcflow, and a rollout goes on after a good release and stops at a bad one', async () => {
  const crds = ['functions', 'releases', 'invocations'].map((name) => `${name}.funcflow.dev`);
  // The operator has to let each Function go first.
  await kubectl('delete', 'crds', ...crds, '--ignore-not-found');
  await helm('uninstall', 'funcflow', '--namespace', system.name, '--wait', '--ignore-not-found');
  await stockVolumes(sandbox);
  const [second] = await Promise.all([startSecondCluster(), startHub()]);
  const clusters = [await joinCluster('edge-1', FIRST), await joinCluster('edge-2', second)];

  await applyAddOn();
  const isApplied = async (cluster: Namespace) => {
    const [work] = await cluster.list('ManifestWork');
    expect(conditionOf(work, 'Applied'), JSON.stringify(work.status)).toMatchObject({
      status: 'True',
      observedGeneration: work.metadata.generation,
    });
    return work.metadata.generation;
  };
  for (const cluster of clusters) await eventually(() => isApplied(cluster));
  await eventually(() => operatorsReady(system, 1), { timeout: 120_000 });
  await kubectlOn(second, ['get', 'deployment/funcflow', '--namespace', system.name]);
  // Applied again, now that the volume's claim is bound.
  const generation = await isApplied(clusters[0]);
  const [work] = await clusters[0].list('ManifestWork');
  await clusters[0].patch('ManifestWork', work.metadata.name, {
    metadata: { annotations: { again: 'now' }, labels: { again: 'now' } },
  });
  await consistently(async () => expect(await isApplied(clusters[0])).toBe(generation), { timeout: 5000 });
  startSecondOperator(second);

  const hub = new Namespace('funcflow-hub');
  const rollOut = async (spec: object) => {
    const fn = { apiVersion: 'funcflow.dev/v1alpha1', kind: 'Function', metadata: { name: 'hello' }, spec };
    const { stdout } = await run(['funcflow', 'manifestwork', '-f', '-', '--placement=funcflow', '-n', hub.name], {
      input: JSON.stringify(fn),
    });
    await run(['kubectl', 'apply', '--filename=-'], { input: stdout });
  };
  const functionOn = async (kubeconfig: string) =>
    JSON.parse(await kubectlOn(kubeconfig, ['get', 'function/hello', '-n', 'default', '-o', 'json']));
  const untilServed = (text: string) =>
    eventually(
      async () => {
        const both = [await functionOn(FIRST), await functionOn(second)];
        for (const { spec, status, metadata } of both) {
          expect(spec.source.inline['server.js']).toContain(text);
          expect(status).toMatchObject({ phase: 'Ready', observedGeneration: metadata.generation });
        }
        expect(conditionOf(await hub.get('ManifestWorkReplicaSet', 'hello'), 'PlacementRolledOut').status).toBe('True');
        // The second began only once the first had ended.
        expect(both[1].status.attempt.startedAt > both[0].status.attempt.finishedAt).toBe(true);
      },
      { timeout: 120_000 },
    );

  await rollOut(saying('good', { replicas: 0 }));
  await untilServed('good');

  await rollOut(saying('bad', { replicas: 0 }, { invoke: { expect: { bodyContains: 'good' } } }));
  await eventually(async () =>
    (await clusters[0].list('ManifestWork')).some((one) => conditionOf(one, 'Degraded').status === 'True'),
  );
  await consistently(async () => expect((await functionOn(second)).metadata.generation).toBe(1), {
    timeout: 15_000,
    interval: 1000,
  });
  expect((await functionOn(FIRST)).status).toMatchObject({ phase: 'Failed', serving: 1 });

  await rollOut(saying('fixed', { replicas: 0 }));
  await untilServed('fixed');
});
