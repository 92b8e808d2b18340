import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { packagePath } from '../../../src/bootstrap/package.ts';
import { api, call, eventually, expect, helm, kubectl, NODE_IP, test } from '../../support/index.ts';
import { tempFolder } from '../../support/mocks.ts';
import { operatorPod } from '../../support/operator.ts';
import { conditionOf, release, saying } from '../../support/serving.ts';
import { callTraefik, startNeighbour, startTraefik, TRAEFIK } from './support.ts';

test('Traefik serves a route as a Gateway, and the Function says when it refuses one', async ({
  ns,
  onTestFinished,
}) => {
  const crds = globSync(`${process.env.GATEWAY_API}/config/crd/standard/*s.yaml`).filter(
    (file) => !file.includes('_vap_'),
  );
  expect(crds, "the Gateway API's CRDs").not.toEqual([]);
  const files = crds.map((file) => `--filename=${file}`);
  await kubectl('apply', '--server-side', ...files);
  onTestFinished(async () => void (await kubectl('delete', ...files)));
  await kubectl('wait', '--for=condition=Established', ...files);
  startTraefik('kubernetesgateway');
  await ns.apply({
    kind: 'GatewayClass',
    metadata: { name: 'traefik' },
    spec: { controllerName: 'traefik.io/gateway-controller' },
  });
  const listeners = [{ name: 'web', protocol: 'HTTP', port: TRAEFIK.port, hostname: '*.example.test' }];
  await ns.apply({ kind: 'Gateway', metadata: { name: 'edge' }, spec: { gatewayClassName: 'traefik', listeners } });

  const at = (host: string) => saying('hi', { route: { host, gateway: { name: 'edge' } } });
  await release(ns, at('hello.example.test'));
  await eventually(async () => expect((await callTraefik('hello.example.test')).body).toBe('hi'));
  await ns.applyFunction('hello', at('hello.other.test'));
  await ns.waitFor('hello', (fn) => conditionOf(fn, 'Ready').reason === 'RouteNotAccepted');
});

test("Prometheus fires the chart's alert for a failed Function, and no other", async ({ ns }) => {
  // An earlier test's namespace can take minutes to go, and the alert counts its Functions too.
  for (const { metadata } of (await api('GET', '/api/v1/namespaces?fieldSelector=status.phase=Terminating')).items)
    await kubectl('delete', 'functions', '--all', '-n', metadata.name);
  const dir = tempFolder();
  // Only the waits are shortened.
  writeFileSync(
    join(dir, 'alerts.yaml'),
    readFileSync(packagePath('deploy/chart/files/alerts.yaml'), 'utf8').replace(/for: \w+/g, 'for: 5s'),
  );
  const target = { targets: [`${(await operatorPod()).status.podIP}:8081`], labels: { namespace: 'funcflow-system' } };
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: ['alerts.yaml'],
    scrape_configs: [{ job_name: 'funcflow', static_configs: [target] }],
  };
  writeFileSync(join(dir, 'prometheus.yml'), stringify(config));
  startNeighbour('prometheus', [`--web.listen-address=${NODE_IP}:9090`], dir);
  const firing = async () =>
    JSON.parse((await call(`http://${NODE_IP}:9090/api/v1/alerts`)).body).data.alerts.flatMap(
      ({ state, labels }: any) => (state === 'firing' ? labels.alertname : []),
    );
  await release(ns, { source: { inline: { 'notes.txt': '' } } }, 'Failed');
  await eventually(async () => expect(await firing()).toEqual(['FuncflowFunctionsFailed']));
  await release(ns, saying('hi'));
  await eventually(async () => expect(await firing()).toEqual([]));
});

test("Helm's --wait returns once a Function is Ready, and fails for a broken one", async ({ ns }) => {
  const chart = tempFolder();
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), stringify({ apiVersion: 'v2', name: 'hello', version: '1.0.0' }));
  const install = (spec: object, timeout: string) => {
    const fn = { apiVersion: 'funcflow.dev/v1alpha1', kind: 'Function', metadata: { name: 'hello' }, spec };
    writeFileSync(join(chart, 'templates/function.yaml'), stringify(fn));
    return helm('upgrade', '--install', 'hello', chart, '--namespace', ns.name, '--wait', `--timeout=${timeout}`);
  };
  for (const [index, text] of ['one', 'two'].entries()) {
    await install(saying(text), '2m');
    expect((await ns.get('Function', 'hello')).status).toMatchObject({ phase: 'Ready', serving: index + 1 });
  }
  await expect(install(saying('three', {}, { invoke: { expect: { status: 201 } } }), '20s')).rejects.toThrow(
    /hello.*Failed/,
  );
});
