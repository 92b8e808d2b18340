import { caBundle } from '../../src/sandbox/credentials.ts';
import { IMAGES } from '../../src/sandbox/images/names.ts';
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

export async function storeFiles({ ns }: Workspace, name: string, files: Record<string, string>): Promise<void> {
  await ns.apply({ kind: 'ConfigMap', metadata: { name }, data: { ...files, 'ca.crt': caBundle(sandbox) } });
}

/** A pod that runs a script once, with the proxy and the files that were stored under its name. */
export function scriptPod(name: string, image: string, script: string, container: object = {}) {
  const mounts = { files: FILES, work: '/work', home: '/home/build' };
  return {
    kind: 'Pod',
    metadata: { name },
    spec: {
      restartPolicy: 'Never',
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 1,
      volumes: [
        { name: 'files', configMap: { name } },
        { name: 'work', emptyDir: {} },
        { name: 'home', emptyDir: {} },
      ],
      containers: [
        {
          name: 'script',
          image,
          workingDir: '/work',
          command: ['sh', '-ec', script],
          env: envList(PROXY_ENV),
          terminationMessagePolicy: 'FallbackToLogsOnError',
          volumeMounts: Object.entries(mounts).map(([volume, mountPath]) => ({ name: volume, mountPath })),
          ...container,
        },
      ],
    },
  };
}

/** Whether a pod has succeeded. Throws the end of its log if it has failed. */
export function hasSucceeded(space: Workspace, name: string): boolean {
  const status = space.get('Pod', name)?.status;
  if (status?.phase !== 'Failed') return status?.phase === 'Succeeded';
  throw new Error(`The pod ${name} failed.\n${status.containerStatuses?.[0].state.terminated?.message}`);
}

export function logOf({ ns }: Workspace, name: string): Promise<string> {
  return api('GET', `/api/v1/namespaces/${ns.name}/pods/${name}/log`);
}

export async function removePod(space: Workspace, name: string): Promise<void> {
  await space.ns.delete('Pod', name);
  await space.until(() => !space.get('Pod', name));
}

/** Puts every base image on the node, so that no side pays for the first pull. */
export async function pullBaseImages(space: Workspace): Promise<void> {
  const names = ['node', 'python', 'go', 'static', 'buildah'] as const;
  const containers = names.map((name) => ({ name, image: IMAGES[name], command: ['true'] }));
  await space.ns.apply({ kind: 'Pod', metadata: { name: 'pull' }, spec: { restartPolicy: 'Never', containers } });
  // The static image has no `true`, so the pod fails, but only after every pull.
  await space.until(() => ['Succeeded', 'Failed'].includes(space.get('Pod', 'pull')?.status.phase));
}
