import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync } from 'node:fs';
import { execa } from 'execa';
import { environment } from './environment.ts';
import type { Sandbox } from './instance.ts';

const SPARE_VOLUMES = 8;
const STORAGE_CLASS = 'sandbox';

/** The sandbox has no provisioner, so it keeps a stock of empty volumes in its default storage class. */
export async function stockVolumes(sandbox: Sandbox): Promise<void> {
  const kubectl = execa({ env: environment(sandbox) });
  const { stdout } = await kubectl`kubectl get persistentvolumes --output=jsonpath={.items[*].status.phase}`;
  const spare = stdout.split(' ').filter((phase) => phase === 'Available' || phase === 'Pending').length;
  if (spare >= SPARE_VOLUMES) return;

  const storageClass = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: STORAGE_CLASS, annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: 'kubernetes.io/no-provisioner',
  };
  const volumes = Array.from({ length: SPARE_VOLUMES - spare }, () => newVolume(sandbox));
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [storageClass, ...volumes] });
  await kubectl({ input })`kubectl apply --server-side --validate=false --filename=-`;
}

function newVolume(sandbox: Sandbox): object {
  const name = `volume-${randomBytes(4).toString('hex')}`;
  const path = sandbox.path('volumes', name);
  mkdirSync(path, { recursive: true });
  // fsGroup does not apply to host paths.
  chmodSync(path, 0o777);
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name },
    spec: {
      storageClassName: STORAGE_CLASS,
      capacity: { storage: '100Gi' },
      accessModes: ['ReadWriteOnce'],
      hostPath: { path },
    },
  };
}
