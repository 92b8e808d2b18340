import type { PodSettings } from '../../crds/deploy.ts';
import type { EnvVar } from '../../crds/fields.ts';

export function withoutSecretValues<T extends Pick<EnvVar, 'valueFrom'>>(list: T[] | undefined): T[] | undefined {
  return list?.filter(({ valueFrom }) => !valueFrom?.secretKeyRef);
}

/** Leaves out what gives a pod's code more than its own files: Secrets, claims and a service account. */
export function withoutPrivileges<T extends PodSettings>(settings: T): T {
  const { env, envFrom, volumes } = settings;
  return {
    ...settings,
    env: withoutSecretValues(env),
    envFrom: envFrom?.filter(({ secretRef }) => !secretRef),
    volumes: volumes?.filter(
      ({ secret, persistentVolumeClaim, projected }) =>
        !secret && !persistentVolumeClaim && !projected?.sources.some((source) => source.secret),
    ),
    serviceAccountName: undefined,
  };
}
