import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Client } from '@temporalio/client';
import type { Logger } from 'pino';
import type { Services } from '../../activities/services.ts';
import { Builders } from '../../lib/build/builder/builders.ts';
import { BuilderKeeper } from '../../lib/build/builder/keeper.ts';
import { Builds } from '../../lib/build/builds.ts';
import { Projects } from '../../lib/build/projects.ts';
import { Git } from '../../lib/git/git.ts';
import type { Kube } from '../../lib/kube/client.ts';
import { Cluster } from '../../lib/kube/cluster.ts';
import { Events } from '../../lib/kube/events.ts';
import { Inputs } from '../../lib/kube/inputs.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { routerStore } from '../../lib/kube/pod-stores.ts';
import { parseImageName } from '../../lib/registry/image-name.ts';
import { Registry } from '../../lib/registry/registry.ts';
import { Overviews } from '../../lib/release/overviews.ts';
import { Reconciler } from '../../lib/release/reconciler.ts';
import { ReleaseRecords } from '../../lib/release/records.ts';
import { Repairs } from '../../lib/release/repair.ts';
import type { ReleaseServices } from '../../lib/release/services.ts';
import { dependents } from '../../lib/serving/dependents/index.ts';
import { Sources } from '../../lib/source/sources.ts';
import { Uploads } from '../../lib/source/upload.ts';
import { Backlog } from '../../lib/support/backlog.ts';
import { baseImages } from '../../lib/support/base-images.ts';
import { milliseconds } from '../../lib/support/duration.ts';
import { messageOf } from '../../lib/support/errors.ts';
import { FairSlots } from '../../lib/support/fair-slots.ts';
import { startGuard } from '../../lib/support/guard.ts';
import { hashOf } from '../../lib/support/hash.ts';
import type { Metrics } from '../../lib/support/metrics.ts';
import { quantity } from '../../lib/support/quantity.ts';
import type { Settings } from '../../lib/support/settings.ts';
import type { Tracing } from '../../lib/support/tracing.ts';
import { Waits } from '../../lib/support/waits.ts';
import { Schedules } from '../../lib/temporal/schedules.ts';
import { Workflows } from '../../lib/temporal/workflows.ts';
import type { Config } from './config.ts';
import { WORKFLOW_BUNDLE } from './temporal.ts';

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

function registryHost(registry: string): string {
  return parseImageName(`${registry}/any`).host;
}

export async function settingsFrom(config: Config, kube: Kube): Promise<Settings> {
  const workDir = join(config.FUNCFLOW_WORK_DIR, 'funcflow');
  await rm(workDir, { recursive: true, force: true });
  await mkdir(workDir, { recursive: true });
  const cluster = await clusterName(config, kube);
  return {
    cluster,
    taskQueue: `funcflow-${cluster}`,
    workflowsVersion: hashOf(await readFile(WORKFLOW_BUNDLE, 'utf8')).slice(0, 8),
    temporalNamespace: config.TEMPORAL_NAMESPACE,
    temporalUiUrl: config.FUNCFLOW_TEMPORAL_UI_URL,
    historyBytes: config.FUNCFLOW_TEMPORAL_DISK_SIZE ? quantity(config.FUNCFLOW_TEMPORAL_DISK_SIZE) / 2 : undefined,
    namespaces: config.FUNCFLOW_WATCH_NAMESPACES,
    routers: { namespace: config.FUNCFLOW_NAMESPACE, selector: config.FUNCFLOW_ROUTER_SELECTOR },
    registry: config.FUNCFLOW_REGISTRY,
    // Docker Hub has no nested paths.
    registryLayout:
      config.FUNCFLOW_REGISTRY_LAYOUT ?? (registryHost(config.FUNCFLOW_REGISTRY) === 'docker.io' ? 'flat' : 'nested'),
    registryPullHost: config.FUNCFLOW_REGISTRY_PULL_HOST,
    registryAuthFile: config.FUNCFLOW_REGISTRY_AUTH_FILE,
    registryIdentity: config.FUNCFLOW_REGISTRY_IDENTITY,
    insecureRegistries: config.FUNCFLOW_INSECURE_REGISTRIES,
    images: baseImages(config.FUNCFLOW_RUNTIMES, {
      node: config.FUNCFLOW_IMAGE_NODE,
      python: config.FUNCFLOW_IMAGE_PYTHON,
      go: config.FUNCFLOW_IMAGE_GO,
      static: config.FUNCFLOW_IMAGE_STATIC,
      web: config.FUNCFLOW_IMAGE_WEB,
      buildah: config.FUNCFLOW_IMAGE_BUILDAH,
    }),
    proxy: { http: config.FUNCFLOW_HTTP_PROXY, https: config.FUNCFLOW_HTTPS_PROXY, none: config.FUNCFLOW_NO_PROXY },
    caFile: config.FUNCFLOW_CA_FILE && (await trustBundle(config.FUNCFLOW_CA_FILE, workDir)),
    signingDir: config.FUNCFLOW_SIGNING_DIR,
    notify: config.FUNCFLOW_NOTIFY.map((receiver, index) => ({ ...receiver, folder: `/etc/funcflow/notify-${index}` })),
    invocationRate: config.FUNCFLOW_INVOCATION_RATE,
    buildConcurrency: config.FUNCFLOW_BUILD_CONCURRENCY,
    builders: { idleMilliseconds: milliseconds(config.FUNCFLOW_BUILDER_IDLE_TIME), max: config.FUNCFLOW_IDLE_BUILDERS },
    workDir,
    workDiskBytes: quantity(config.FUNCFLOW_WORK_DISK_SIZE),
  };
}

export async function createServices(
  settings: Settings,
  kube: Kube,
  temporal: Client,
  { metrics, tracing }: { metrics: Metrics; tracing: Tracing },
  log: Logger,
): Promise<Services> {
  const { url: guardUrl } = await startGuard(settings.proxy);
  const cluster = new Cluster(kube, dependents, routerStore(settings.routers.namespace, settings.routers.selector));
  if (settings.registryPullHost) cluster.pullHosts.set(registryHost(settings.registry), settings.registryPullHost);
  const inputs = new Inputs(cluster);
  const git = new Git({ workDir: settings.workDir, caFile: settings.caFile, guardUrl });
  const backlog = new Backlog();
  const events = new Events(kube, backlog, (error) =>
    log.debug({ error: messageOf(error) }, 'could not record an Event'),
  );
  const base = { settings, cluster, inputs, events, tracing };
  const sources = new Sources(git, inputs);
  const workflows = new Workflows(temporal, settings);
  const waits = new Waits();
  const services: ReleaseServices = {
    ...base,
    backlog,
    git,
    sources,
    workflows,
    projects: new Projects(sources, new Uploads(kube), settings.images, waits),
    registry: new Registry(settings, guardUrl),
    buildSlots: new FairSlots(settings.buildConcurrency, settings.buildConcurrency),
    waits,
    builders: new Builders(base),
    records: new ReleaseRecords(base, metrics),
    repairs: new Repairs(cluster, dependents),
    schedules: new Schedules(temporal, workflows, base),
    overviews: new Overviews(base, workflows),
  };
  const builds = new Builds(services);
  const builderKeeper = new BuilderKeeper({ ...services, builds });
  return { ...services, metrics, builds, builderKeeper, reconciler: new Reconciler(services) };
}
