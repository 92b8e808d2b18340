import { GROUP } from '../kube/kinds.ts';

/** These let another Function run an image as `spec.image`, and probe and call it in the same way. */
export const FORMAT_LABEL = `${GROUP}.format`;
export const PROBES_LABEL = `${GROUP}.probes`;

/** How the image was run when it was verified, as JSON. */
export const SETTINGS_LABEL = `${GROUP}.settings`;
export const BASE_LABELS = {
  name: 'org.opencontainers.image.base.name',
  digest: 'org.opencontainers.image.base.digest',
};

export interface ImageConfig {
  User?: string;
  Env?: string[];
  Entrypoint?: string[];
  Cmd?: string[];
  WorkingDir?: string;
  ExposedPorts?: Record<string, object>;
  Labels?: Record<string, string>;
  OnBuild?: string[] | null;
}

export function runsAsNonRoot({ User = '' }: ImageConfig): boolean {
  return /^[1-9]\d*(:|$)/.test(User);
}

/** True when the image's user is given by a name, and not root's. */
export function namesUser({ User = '' }: ImageConfig): boolean {
  return !/^(\d*|root)(:|$)/.test(User);
}

/** The id that an image's /etc/passwd gives its named user, if that is above 0. */
export function userIdOf({ User = '' }: ImageConfig, accounts: string): number | undefined {
  const [name] = User.split(':');
  const line = accounts.split('\n').find((one) => one.startsWith(`${name}:`));
  const id = Number(line?.split(':')[2]);
  return Number.isInteger(id) && id > 0 && id < 2 ** 31 ? id : undefined;
}

export function onlyPort({ ExposedPorts = {} }: ImageConfig): number | undefined {
  const ports = Object.keys(ExposedPorts).filter((port) => !port.endsWith('/udp'));
  return ports.length === 1 ? parseInt(ports[0] ?? '') || undefined : undefined;
}
