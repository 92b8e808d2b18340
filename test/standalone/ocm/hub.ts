// OCM's controllers as plain processes. The sandbox is the hub and the first managed cluster. The second is an API
// server of its own with no node. Nothing here registers clusters, so the check says itself that they are available.
import { copyFileSync, globSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { defineServices } from '../../../src/sandbox/node/services.ts';
import {
  api,
  credentials,
  eventually,
  Namespace,
  NODE_IP,
  runInCluster,
  sandbox,
  system,
} from '../../support/index.ts';

const { OCM_PROGRAMS, OCM_SOURCE } = process.env;
const WEBHOOK_PORT = 19443;
let nextPort = 18443;

export const FIRST = sandbox.path('super-admin.conf');

/** Its output is in the sandbox's log folder. */
export function startProcess(name: string, command: string[], env: Record<string, string> = {}): void {
  const log = sandbox.path('log', `ocm-${name}.log`);
  const running = runInCluster(['sh', '-c', 'exec "$@" >"$0" 2>&1', log, ...command], {
    cwd: sandbox.dir,
    reject: false,
    env,
  });
  onTestFinished(async () => {
    running.kill('SIGKILL');
    await running;
  });
}

export async function kubectlOn(kubeconfig: string, args: string[], input?: string): Promise<string> {
  return (await runInCluster(['kubectl', `--kubeconfig=${kubeconfig}`, ...args], { input })).stdout;
}

function startController(name: string, program: string, flags: string[]): void {
  const common = [
    '--disable-leader-election',
    `--listen=127.0.0.1:${nextPort++}`,
    '--namespace=default',
    `--kubeconfig=${FIRST}`,
  ];
  startProcess(name, [`${OCM_PROGRAMS}/${program}`, ...flags, ...common]);
}

async function applyCrds(kubeconfig: string, pattern: string): Promise<void> {
  const webhook = `caBundle: ${btoa(credentials.ca)}\n        url: https://${NODE_IP}:${WEBHOOK_PORT}/convert\n`;
  for (const file of globSync(`${OCM_SOURCE}/manifests/${pattern}`)) {
    const text = readFileSync(file, 'utf8').replace(/caBundle: \{\{[^]*?port: .*\n/, webhook);
    await kubectlOn(kubeconfig, ['apply', '--server-side', '--force-conflicts', '--filename=-'], text);
  }
  await kubectlOn(kubeconfig, ['wait', '--for=condition=Established', 'crds', '--all']);
}

export async function startHub(): Promise<void> {
  const certificates = mkdtempSync(sandbox.path('ocm-'));
  for (const ending of ['crt', 'key'])
    copyFileSync(sandbox.path(`private/server.${ending}`), join(certificates, `tls.${ending}`));
  const ports = [`--port=${WEBHOOK_PORT}`, '--metrics-port=19080', '--health-probe-port=19081'];
  startProcess('webhook', [`${OCM_PROGRAMS}/addon`, 'webhook-server', `--certdir=${certificates}`, ...ports]);
  await applyCrds(FIRST, 'cluster-manager/hub/crds/*open-cluster-management.io*');
  startController('placement', 'placement', ['controller']);
  startController('addon', 'addon', ['manager']);
  startController('work', 'work', ['manager', '--work-driver=kube']);
  const clusterSelector = { selectorType: 'LabelSelector', labelSelector: {} };
  await system.apply({ kind: 'ManagedClusterSet', metadata: { name: 'global' }, spec: { clusterSelector } });
}

/** Returns its kubeconfig. */
export async function startSecondCluster(): Promise<string> {
  const dir = mkdtempSync(sandbox.path('ocm-'));
  const [clients, peers] = ['http://127.0.0.1:12379', 'http://127.0.0.1:12380'];
  startProcess('etcd', [
    'etcd',
    `--data-dir=${dir}/etcd`,
    `--listen-client-urls=${clients}`,
    `--advertise-client-urls=${clients}`,
    `--listen-peer-urls=${peers}`,
  ]);
  const { command } = defineServices(sandbox).apiserver;
  startProcess(
    'apiserver',
    command.map((flag) => flag.replace(':2379', ':12379').replace('=6443', '=16443')),
  );
  const kubeconfig = join(dir, 'kubeconfig');
  writeFileSync(kubeconfig, readFileSync(FIRST, 'utf8').replace(':6443', ':16443'));
  await eventually(() => kubectlOn(kubeconfig, ['get', 'namespace', 'default']));
  return kubeconfig;
}

export async function joinCluster(name: string, kubeconfig: string): Promise<Namespace> {
  await applyCrds(kubeconfig, 'klusterlet/managed/*appliedmanifestworks*');
  const onHub = await Namespace.create(name);
  await system.apply({
    kind: 'ManagedCluster',
    metadata: { name, labels: { 'funcflow.dev/enabled': 'true' } },
    spec: { hubAcceptsClient: true },
  });
  await setCondition(
    `/apis/cluster.open-cluster-management.io/v1/managedclusters/${name}`,
    'ManagedClusterConditionAvailable',
  );
  startController(name, 'work', [
    ...['agent', '--status-sync-interval=1s', `--spoke-cluster-name=${name}`, `--agent-id=${name}`],
    ...[`--workload-source-config=${FIRST}`, `--spoke-kubeconfig=${kubeconfig}`],
  ]);
  return onHub;
}

/** In place of the registration controller. */
export function setCondition(path: string, type: string): Promise<unknown> {
  const conditions = [
    { type, status: 'True', reason: 'Checked', message: '', lastTransitionTime: '2020-01-01T00:00:00Z' },
  ];
  return api('PATCH', `${path}/status`, { status: { conditions } }, 'application/merge-patch+json');
}
