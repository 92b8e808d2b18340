import type { V1Deployment, V1PodSpec } from '@kubernetes/client-node';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { CHART, renderChart, type Manifest } from '../../../deploy/generators/chart.ts';

const render = (values: object = {}) => renderChart({ registry: 'registry.test/team', ...values });
const kindsOf = (objects: Manifest[]) => objects.map(({ kind }) => kind);
const deploymentOf = (objects: Manifest[]) => objects.find(({ kind }) => kind === 'Deployment') as V1Deployment;
const podOf = (objects: Manifest[]) => deploymentOf(objects).spec?.template.spec as V1PodSpec;
const envOf = (pod: V1PodSpec) =>
  Object.fromEntries((pod.containers[0]?.env ?? []).map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));

describe('the chart', { timeout: 30_000 }, () => {
  test('embeds one Temporal, on loopback and on a claim', async () => {
    const objects = await render();
    expect(deploymentOf(objects).spec).toMatchObject({ replicas: 1, strategy: { type: 'Recreate' } });
    expect(podOf(objects).initContainers).toMatchObject([{ name: 'temporal', restartPolicy: 'Always' }]);
    expect(podOf(objects).initContainers?.[0]?.args).toContain('--ip=127.0.0.1');
    expect(kindsOf(objects)).toContain('PersistentVolumeClaim');
    expect(envOf(podOf(objects))).toMatchObject({ FUNCFLOW_CLUSTER_NAME: 'local', TEMPORAL_ADDRESS: '127.0.0.1:7233' });
  });

  test('gives an external Temporal its secrets, and leaves the cluster to name itself', async () => {
    const objects = await render({
      replicas: 3,
      temporal: {
        address: 'temporal.test:7233',
        apiKey: { existingSecret: 'key' },
        tls: { caSecret: 'authority', clientSecret: 'client' },
      },
    });
    const pod = podOf(objects);
    expect(pod.initContainers).toBeUndefined();
    expect(kindsOf(objects)).not.toContain('PersistentVolumeClaim');
    expect(envOf(pod)).not.toHaveProperty('FUNCFLOW_CLUSTER_NAME');
    expect(envOf(pod)).toMatchObject({
      TEMPORAL_TLS: 'true',
      TEMPORAL_API_KEY: { secretKeyRef: { name: 'key', key: 'apiKey' } },
    });
    expect(pod.volumes?.flatMap(({ secret }) => secret?.secretName ?? [])).toEqual(['authority', 'client']);
  });

  test('mounts every file that a variable names', async () => {
    const tls = { caSecret: 'a', clientSecret: 'b' };
    const values = { registrySecret: 'c', signingSecret: 'd', caBundle: 'PEM', temporal: { address: 't:1', tls } };
    const pod = podOf(await render(values));
    const folders = Object.values(envOf(pod)).flatMap((value) =>
      typeof value === 'string' ? (/^\/etc\/funcflow\/[^/]+/.exec(value) ?? []) : [],
    );
    expect(folders).toHaveLength(6);
    expect(pod.containers[0]?.volumeMounts?.map(({ mountPath }) => mountPath)).toEqual(expect.arrayContaining(folders));
  });

  test("keeps the webhook's secret out of the Deployment, and the proxy away from the API server", async () => {
    const objects = await render({ webhook: { secret: 'marker' }, proxy: { httpsProxy: 'http://proxy.test:3128' } });
    expect(JSON.stringify(deploymentOf(objects))).not.toContain('marker');
    expect(objects.find(({ kind }) => kind === 'Secret')).toMatchObject({ data: { secret: btoa('marker') } });
    expect(Object.keys(envOf(podOf(objects))).filter((name) => name.includes('PROXY'))).toEqual([
      'FUNCFLOW_HTTPS_PROXY',
    ]);
  });

  test('makes nothing cluster-wide for a list of namespaces without the CRDs', async () => {
    const objects = await render({ watchNamespaces: ['a', 'b'], crds: { install: false } });
    expect(objects.filter(({ metadata }) => !metadata.namespace)).toEqual([]);
    const bindings = objects.filter(({ kind }) => kind === 'RoleBinding');
    expect(new Set(bindings.map(({ metadata }) => metadata.namespace))).toEqual(new Set(['a', 'b', 'funcflow-system']));
  });

  test('grants no wildcard, and no write to Secrets or roles', async () => {
    const rules = (await render()).flatMap((each) => (each.rules ?? []) as { resources: string[]; verbs: string[] }[]);
    expect(JSON.stringify(rules)).not.toMatch(/\*|rbac\./);
    const onSecrets = rules.filter(({ resources }) => resources.includes('secrets'));
    expect(onSecrets.flatMap(({ verbs }) => verbs)).toEqual(['get', 'list', 'watch']);
  });

  test("narrows every alert to the release's namespace", async () => {
    const objects = await render({ monitoring: { podMonitor: true, alerts: true, dashboard: true } });
    expect(kindsOf(objects)).toEqual(expect.arrayContaining(['PodMonitor', 'PrometheusRule', 'ConfigMap']));
    const alerts = objects.find(({ kind }) => kind === 'PrometheusRule')?.spec as { groups: { rules: object[] }[] };
    expect(alerts.groups[0]?.rules.length).toBeGreaterThan(0);
    for (const rule of alerts.groups[0]?.rules ?? []) {
      expect(rule).toHaveProperty('expr', expect.stringContaining('namespace="funcflow-system"'));
    }
  });

  test.each([
    [{ registry: '' }, 'say where built images go'],
    [{ registry: 'https://registry.test' }, '/registry'],
    [{ replicas: 2 }, 'need an external Temporal'],
    [{ temporal: { adress: 'temporal.test:7233' } }, 'adress'],
  ])('refuses %j', async (values, words) => {
    await expect(render(values)).rejects.toThrow(words);
  });
});

test.each([
  [[], true],
  [['--api-versions=security.openshift.io/v1'], false],
])('with the APIs %j, whether pods choose their ids is %s', async (flags, chooses) => {
  const { stdout } = await execa('helm', ['template', CHART, '--set=registry=registry.test/team', ...flags]);
  expect(/^ +(runAsUser|fsGroup): 65532$/m.test(stdout)).toBe(chooses);
  expect(stdout).toContain('runAsNonRoot: true');
});
