import { GROUP } from '../kube/kinds.ts';

/** These let another Function run an image as `spec.image`, and probe and call it in the same way. */
export const FORMAT_LABEL = `${GROUP}.format`;
export const PROBES_LABEL = `${GROUP}.probes`;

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

export function onlyPort({ ExposedPorts = {} }: ImageConfig): number | undefined {
  const ports = Object.keys(ExposedPorts).filter((port) => !port.endsWith('/udp'));
  return ports.length === 1 ? parseInt(ports[0] ?? '') || undefined : undefined;
}
