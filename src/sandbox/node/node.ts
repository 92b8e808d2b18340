import { lookup } from 'node:dns/promises';
import { writeFileSync } from 'node:fs';
import type { Sandbox } from '../instance.ts';
import { NODE_IP, PORTS, type LoopbackPorts } from '../network.ts';
import { waitUntil } from '../progress.ts';
import { openSocket, relay } from '../relay.ts';
import { run } from '../tools.ts';
import { configureCluster } from './configure.ts';
import { serveControl } from './control-server.ts';
import { isolate } from './isolate.ts';
import { defineServices } from './services.ts';
import { configureSources } from './sources.ts';
import { Supervisor } from './supervisor.ts';
import { connectToTemporal } from './temporal.ts';

/** The first program inside the sandbox's namespaces: it brings up a one-node cluster and keeps it running. */
export async function runNode(sandbox: Sandbox): Promise<void> {
  // The host's proxy is out of reach from here, and nothing that runs here needs it.
  for (const name of Object.keys(process.env)) if (/^(https?|all)_proxy$/i.test(name)) delete process.env[name];
  process.umask(0o022);

  const ports = sandbox.readJson<LoopbackPorts>('ports.json');
  await isolate(sandbox);
  await Promise.all([configureCluster(sandbox, ports), configureSources(sandbox), openRelays(sandbox, ports)]);

  const services = defineServices(sandbox);
  const supervisor = new Supervisor(sandbox, services);
  await serveControl(sandbox.controlSocket, supervisor);
  const first = ['etcd', 'apiserver', 'containerd', 'registry', 'git'] as const;
  await Promise.all(first.map((name) => supervisor.start(name)));
  await Promise.all(
    supervisor.names.filter((name) => !services[name].isOptional).map((name) => supervisor.start(name)),
  );

  const kubectl = run({ env: { KUBECONFIG: sandbox.kubeconfig } });
  await waitUntil('the node', () => kubectl`kubectl wait node/sandbox --for=condition=Ready --timeout=10s`);
  await waitUntil('the controllers', () => kubectl`kubectl get serviceaccount default`);
  await waitUntil('cluster DNS', () => lookup('kubernetes.default.svc'));
  writeFileSync(sandbox.path('ready'), '');
}

async function openRelays(sandbox: Sandbox, ports: LoopbackPorts): Promise<void> {
  for (const endpoint of ['apiserver', 'git', 'registry', 'privateRegistry'] as const) {
    await relay({ host: '127.0.0.1', port: ports[endpoint] }, () =>
      openSocket({ host: NODE_IP, port: PORTS[endpoint] }),
    );
  }
  await relay({ host: '127.0.0.1', port: ports.temporal }, () => connectToTemporal(7233));
  await relay({ host: '127.0.0.1', port: ports.temporalUi }, () => connectToTemporal(8233));
  await relay({ host: NODE_IP, port: PORTS.proxy }, () => openSocket({ path: sandbox.proxySocket }));
  await relay({ host: NODE_IP, port: PORTS.baseRegistry }, () => openSocket({ path: sandbox.baseRegistrySocket }));
}
