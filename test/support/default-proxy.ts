import { afterAll, beforeAll } from 'vitest';
import { services } from './sandbox.ts';

/** Has kube-proxy wait between changes as it does by default, for all the tests of a file that runs alone. */
export function useDefaultKubeProxy(): void {
  beforeAll(() => services.stop('kube-proxy').then(() => services.start('default-kube-proxy')));
  afterAll(() => services.stop('default-kube-proxy').then(() => services.start('kube-proxy')));
}
