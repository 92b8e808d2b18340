import { globSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll } from 'vitest';
import { parse, stringify } from 'yaml';
import { packagePath } from '../../../src/bootstrap/package.ts';
import { eventually, expect, kubectl, Namespace, run, test, type KubeObject } from '../../support/index.ts';
import { inlineServer, saying } from '../../support/install/servers.ts';
import { startWorkAgent } from './work-agent.ts';

const { OCM_PROGRAMS, OCM_SOURCE, OLM_SOURCE } = process.env as Record<string, string>;
const OCM_API = `${OCM_SOURCE}/vendor/open-cluster-management.io/api`;
const CRDS = globSync([
  `${OCM_API}/work/*/*.crd.yaml`,
  `${OCM_API}/addon/v1alpha1/*_{addontemplates,clustermanagementaddons,addondeploymentconfigs}.crd.yaml`,
  `${OCM_API}/cluster/*/*_{placements,managedclustersetbindings}.crd.yaml`,
  `${OLM_SOURCE}/crds/*_clusterserviceversions.yaml`,
]).map((file) => `--filename=${file}`);
const DRY_RUN = [
  'apply',
  '--server-side',
  '--force-conflicts',
  '--dry-run=server',
  '--validate=strict',
  '--output=name',
];

const own = (kind: string, name: string, spec: object, annotations?: object) =>
  JSON.stringify({ apiVersion: 'funcflow.dev/v1alpha1', kind, metadata: { name, annotations }, spec });
const wrap = async (flags: string[], ...manifests: string[]) =>
  (await run(['funcflow', 'manifestwork', '-f', '-', ...flags], { input: manifests.join('\n---\n') })).stdout;

/** All that the hub knows of one resource of a work: its feedback values and its conditions. */
function seenOnHub(work: KubeObject, name: string) {
  const { statusFeedback, conditions } = work.status.resourceStatus.manifests.find(
    ({ resourceMeta }: KubeObject) => resourceMeta.name === name,
  );
  return Object.fromEntries([
    ...(statusFeedback.values ?? []).map(({ name, fieldValue }: KubeObject) => [
      name,
      fieldValue.string ?? fieldValue.integer,
    ]),
    ...conditions.map(({ type, status }: KubeObject) => [type, status]),
  ]);
}

beforeAll(async () => {
  expect(CRDS, 'the CRD files of the two checkouts').toHaveLength(9);
  await kubectl('apply', '--server-side', ...CRDS);
  await kubectl('wait', '--for=condition=Established', ...CRDS);
});
afterAll(() => kubectl('delete', ...CRDS));

test("OCM's CRDs accept the add-on, and the cluster accepts what it would install", async ({ onTestFinished }) => {
  const hub = await Namespace.create('funcflow-hub');
  onTestFinished(() => hub.remove());
  expect((await kubectl(...DRY_RUN, '--kustomize', packagePath('deploy/ocm'))).split('\n')).toHaveLength(6);

  const template = parse(
    readFileSync(packagePath('deploy/ocm/template.yaml'), 'utf8').replace(/\{\{\w+\}\}/g, 'value'),
  );
  const items = template.spec.agentSpec.workload.manifests;
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  expect((await run(['kubectl', ...DRY_RUN, '--filename=-'], { input })).stdout.split('\n')).toHaveLength(items.length);
});

test("OLM's CRD accepts the bundle", async ({ ns }) => {
  const accepted = await ns.kubectl(...DRY_RUN, '--filename', packagePath('deploy/olm/manifests'));
  expect(accepted).toContain('clusterserviceversion.operators.coreos.com/funcflow.v');
});

test("OCM's CRD accepts a rollout by placement", async ({ ns }) => {
  const input = await wrap(['--placement=all', `--namespace=${ns.name}`], own('Function', 'hello', saying('hi')));
  expect((await run(['kubectl', ...DRY_RUN, '--filename=-'], { input })).stdout).toContain('manifestworkreplicaset');
});

test('the hub sees an answer, a failure and a retry, through the real work agent', async ({ ns, onTestFinished }) => {
  const cluster = await Namespace.create();
  onTestFinished(() => cluster.remove());
  onTestFinished(await startWorkAgent(`${OCM_PROGRAMS}/work`, cluster));
  const send = async (...manifests: string[]) => {
    const input = await wrap([`--cluster=${cluster.name}`, `--target-namespace=${ns.name}`], ...manifests);
    await run(['kubectl', 'apply', '--validate=strict', '--filename=-'], { input });
  };
  const expectOnHub = (work: string, name: string, expected: object) =>
    eventually(async () => {
      const onHub = await cluster.get('ManifestWork', work);
      expect(seenOnHub(onHub, name), stringify(onHub.status)).toMatchObject(expected);
    });
  const workConditions = async (work: string) =>
    Object.fromEntries((await cluster.get('ManifestWork', work)).status.conditions.map((c: any) => [c.type, c.status]));

  // It relays the answer of `hello`, which does not exist yet.
  const relay = inlineServer(`
    try { return await (await fetch('http://hello.${ns.name}.svc')).text(); }
    catch { response.statusCode = 424; return 'hello is missing'; }`);
  await send(own('Function', 'relay', relay));
  await expectOnHub('relay', 'relay', { phase: 'Failed', message: expect.stringContaining('424'), Degraded: 'True' });
  await expect.poll(() => workConditions('relay')).toMatchObject({ Progressing: 'True', Degraded: 'True' });

  await send(own('Function', 'hello', saying('hi')), own('Invocation', 'call', { function: 'hello' }));
  const image = expect.stringContaining('@sha256:');
  await expectOnHub('hello', 'hello', { phase: 'Ready', image, url: `http://hello.${ns.name}.svc`, body: 'hi' });
  await expectOnHub('hello', 'call', { phase: 'Succeeded', statusCode: 200, body: 'hi' });

  await expectOnHub('relay', 'relay', { phase: 'Failed' });
  await send(own('Function', 'relay', relay, { 'funcflow.dev/retry': '1' }));
  await expectOnHub('relay', 'relay', { phase: 'Ready', body: 'hi', Ready: 'True' });
  await expect.poll(() => workConditions('relay')).toMatchObject({ Progressing: 'False', Degraded: 'False' });

  await cluster.kubectl('delete', 'manifestworks', '--all', '--timeout=60s');
  expect(await ns.list('Function')).toEqual([]);
});
