import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { ensureToolset } from '../../../src/bootstrap/toolchain.js';
import { call, eventually, kubectl, NODE_IP, runInCluster, services, system } from '../../support/index.ts';

/** Runs one of conda-forge's programs in the cluster's network until the test ends. */
export function startNeighbour(program: 'traefik' | 'prometheus', flags: string[], cwd?: string): void {
  const running = runInCluster([join(ensureToolset('neighbours'), program), ...flags], { reject: false, cwd });
  let isStopping = false;
  const ended = running.then(({ message }) => isStopping || console.error(`${program} ended: ${message}`));
  onTestFinished(async () => {
    isStopping = true;
    running.kill('SIGKILL');
    await ended;
  });
}

export const TRAEFIK = { address: NODE_IP, port: 8000 };

/** With its default settings. It finds the cluster through KUBECONFIG. */
export function startTraefik(provider: 'kubernetesingress' | 'kubernetesgateway'): void {
  const offline = ['--global.checknewversion=false', '--global.sendanonymoususage=false'];
  startNeighbour('traefik', [
    ...offline,
    `--entrypoints.web.address=${NODE_IP}:${TRAEFIK.port}`,
    `--providers.${provider}`,
  ]);
}

export function callTraefik(host: string) {
  return call(`http://${TRAEFIK.address}:${TRAEFIK.port}/`, { headers: { host } });
}

/** Adds the node `second` until the test ends. */
export async function addSecondNode(): Promise<void> {
  await services.start('second-node');
  onTestFinished(async () => {
    await services.stop('second-node');
    await system.delete('Node', 'second');
    await kubectl('delete', 'pods', '--all-namespaces', '--field-selector=spec.nodeName=second', '--force');
  });
  await eventually(async () => {
    const { spec, status } = await system.get('Node', 'second');
    return !spec.taints && status.conditions.some(({ type, status }: any) => type === 'Ready' && status === 'True');
  });
}
