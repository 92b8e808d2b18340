import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Client } from '@temporalio/client';
import type { Logger } from 'pino';
import { Cluster } from '../../activities/clients/cluster.ts';
import { Events } from '../../activities/clients/events.ts';
import { Git } from '../../activities/clients/git.ts';
import { startGuard } from '../../activities/clients/guard.ts';
import { Inputs } from '../../activities/clients/inputs.ts';
import type { Kube } from '../../activities/clients/kube.ts';
import { Registry } from '../../activities/clients/registry.ts';
import { Sources } from '../../activities/clone/sources.ts';
import { dependents } from '../../activities/deploy/dependents/index.ts';
import type { Meters, Services } from '../../activities/services.ts';
import type { Settings } from '../../activities/settings.ts';
import { FairSlots } from '../../activities/support/fair-slots.ts';
import { messageOf } from '../../activities/support/faults.ts';
import { kinds } from '../../crds/kinds.ts';
import type { Config } from './config.ts';

/** The uid of the operator's namespace differs between installs, and lasts through upgrades. */
async function clusterName(config: Config, kube: Kube): Promise<string> {
  if (config.FUNCFLOW_CLUSTER_NAME) return config.FUNCFLOW_CLUSTER_NAME;
  const namespace = await kube.get(kinds.namespace, { name: config.FUNCFLOW_NAMESPACE });
  if (!namespace) throw new Error(`the operator's namespace, ${config.FUNCFLOW_NAMESPACE}, does not exist`);
  return namespace.metadata.uid.slice(0, 8);
}

/** Tools take one bundle in place of the public roots, so the user's certificates are added to those. */
async function trustBundle(caFile: string, workDir: string): Promise<string> {
  const bundle = join(workDir, 'ca.crt');
  await writeFile(bundle, [...rootCertificates, await readFile(caFile, 'utf8')].join('\n'));
  return bundle;
}

export async function settingsFrom(config: Config, kube: Kube): Promise<Settings> {
  const workDir = join(config.FUNCFLOW_WORK_DIR, 'funcflow');
  await rm(workDir, { recursive: true, force: true });
  await mkdir(workDir, { recursive: true });
  const cluster = await clusterName(config, kube);
  return {
    cluster,
    taskQueue: `funcflow-${cluster}`,
    temporalNamespace: config.TEMPORAL_NAMESPACE,
    temporalUiUrl: config.FUNCFLOW_TEMPORAL_UI_URL,
    namespaces: config.FUNCFLOW_WATCH_NAMESPACES,
    registry: config.FUNCFLOW_REGISTRY,
    registryAuthFile: config.FUNCFLOW_REGISTRY_AUTH_FILE,
    insecureRegistries: config.FUNCFLOW_INSECURE_REGISTRIES,
    images: {
      node: config.FUNCFLOW_IMAGE_NODE,
      python: config.FUNCFLOW_IMAGE_PYTHON,
      go: config.FUNCFLOW_IMAGE_GO,
      static: config.FUNCFLOW_IMAGE_STATIC,
      buildah: config.FUNCFLOW_IMAGE_BUILDAH,
    },
    proxy: { http: config.FUNCFLOW_HTTP_PROXY, https: config.FUNCFLOW_HTTPS_PROXY, none: config.FUNCFLOW_NO_PROXY },
    caFile: config.FUNCFLOW_CA_FILE && (await trustBundle(config.FUNCFLOW_CA_FILE, workDir)),
    signingDir: config.FUNCFLOW_SIGNING_DIR,
    buildConcurrency: config.FUNCFLOW_BUILD_CONCURRENCY,
    workDir,
  };
}

export async function createServices(
  settings: Settings,
  kube: Kube,
  temporal: Client,
  meters: Meters,
  log: Logger,
  kindsOwned = dependents,
): Promise<Services> {
  const { url: guardUrl } = await startGuard(settings.proxy);
  const cluster = new Cluster(kube, kindsOwned);
  const inputs = new Inputs(cluster);
  const git = new Git({ workDir: settings.workDir, caFile: settings.caFile, guardUrl });
  return {
    settings,
    cluster,
    inputs,
    git,
    temporal,
    meters,
    events: new Events(kube, (error) => log.debug({ error: messageOf(error) }, 'could not record an Event')),
    sources: new Sources(git, inputs),
    registry: new Registry(settings, guardUrl),
    buildSlots: new FairSlots(settings.buildConcurrency),
  };
}
