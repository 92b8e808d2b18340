import { writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { caBundle, readCredentials } from './credentials.ts';
import { temporalUiUrl } from './environment.ts';
import { IMAGES, OPERATOR_REPOSITORY, OPERATOR_TAG, RUNTIME_IMAGES } from './images/names.ts';
import { packagePath } from '../bootstrap/package.ts';
import type { Sandbox } from './instance.ts';
import { BASE_REGISTRY, NO_PROXY, OPERATOR_NAMESPACE, PROXY_URL, REGISTRY } from './network.ts';
import { SLOWNESS } from './progress.ts';
import { run } from './tools.ts';

export function writeValues(sandbox: Sandbox, operatorDigest: string): void {
  const values = {
    registry: `${REGISTRY}/functions`,
    insecureRegistries: [REGISTRY, BASE_REGISTRY],
    image: { repository: OPERATOR_REPOSITORY, tag: OPERATOR_TAG, digest: operatorDigest },
    runtimes: RUNTIME_IMAGES,
    images: { static: IMAGES.static, buildah: IMAGES.buildah, web: IMAGES.web },
    temporal: { embedded: { image: IMAGES.temporal }, uiUrl: temporalUiUrl(sandbox) },
    proxy: { httpProxy: PROXY_URL, httpsProxy: PROXY_URL, noProxy: NO_PROXY },
    webhook: { secret: readCredentials(sandbox).webhookSecret },
    caBundle: caBundle(sandbox),
  };
  writeFileSync(sandbox.valuesFile, stringify(values));
}

/** Installs or upgrades the chart with the sandbox's values, and waits for the operator to be ready. */
export async function installChart(sandbox: Sandbox, helmArguments: string[] = []): Promise<void> {
  const cluster = run({ env: { KUBECONFIG: sandbox.kubeconfig } });
  const namespace = `--namespace=${OPERATOR_NAMESPACE}`;
  const timeout = `${120 * SLOWNESS}s`;
  await cluster`helm upgrade --install funcflow ${packagePath('deploy/chart')} ${namespace} --create-namespace
    --values ${sandbox.valuesFile} --force-conflicts --history-max=3 ${helmArguments}`;
  try {
    await cluster`kubectl ${namespace} rollout status deployment/funcflow --timeout=${timeout}`;
    await cluster`kubectl ${namespace} rollout status deployment --selector=app.kubernetes.io/name=funcflow-router --timeout=${timeout}`;
  } catch (cause) {
    const report = cluster({ reject: false, all: true });
    const pods = await report`kubectl ${namespace} get pods,events`;
    const logs = await report`kubectl ${namespace} logs deployment/funcflow --all-containers --prefix --tail=20`;
    throw new Error(`The operator did not become ready.\n${pods.all}\n${logs.all}`, { cause });
  }
}
