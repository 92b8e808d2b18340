import { caBundle } from '../../src/sandbox/credentials.ts';
import { NO_PROXY, PROXY_URL } from '../../src/sandbox/network.ts';
import { api } from '../support/api.ts';
import { sandbox } from '../support/sandbox.ts';
import type { Workspace } from './workspace.ts';

export const PROXY_ENV = { HTTPS_PROXY: PROXY_URL, https_proxy: PROXY_URL, NO_PROXY, no_proxy: NO_PROXY };
/** Where a script's pod finds its files, and the authorities that package registries need. */
export const FILES = '/files';
export const CA_FILE = `${FILES}/ca.crt`;

export function envList(values: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

/** Runs a pod to its end, removes it, and returns its first container's log. */
async function runPod(space: Workspace, name: string, spec: { containers: { name: string }[]; volumes?: object[] }) {
  const { ns } = space;
  const phase = () => space.get('Pod', name)?.status.phase;
  await ns.apply({ kind: 'Pod', metadata: { name }, spec: { restartPolicy: 'Never', ...spec } });
  await space.until(() => ['Succeeded', 'Failed'].includes(phase()));
  const failed = phase() === 'Failed';
  const path = `/api/v1/namespaces/${ns.name}/pods/${name}/log?container=${spec.containers[0]!.name}`;
  const log: string = await api('GET', path);
  await ns.delete('Pod', name);
  await space.until(() => !space.get('Pod', name));
  return { failed, log };
}

/** What a script prints in a pod that has the proxy and the files. */
export async function outputOf(space: Workspace, image: string, files: Record<string, string>, script: string) {
  const name = 'script';
  await space.ns.apply({ kind: 'ConfigMap', metadata: { name }, data: { ...files, 'ca.crt': caBundle(sandbox) } });
  const container = {
    name,
    image,
    workingDir: '/work',
    command: ['sh', '-ec', script],
    env: envList(PROXY_ENV),
    volumeMounts: [{ name, mountPath: FILES }],
  };
  const { failed, log } = await runPod(space, name, {
    containers: [container],
    volumes: [{ name, configMap: { name } }],
  });
  if (failed) throw new Error(`A script failed in ${image}.\n${log}`);
  return log;
}

/** Puts images on the node, so that no side pays for the first pull. */
export async function pullImages(space: Workspace, images: string[]): Promise<void> {
  const containers = images.map((image, index) => ({ name: `image-${index}`, image, command: ['true'] }));
  // The static image has no `true`, so the pod may fail, but only after every pull.
  await runPod(space, 'pull', { containers });
}
