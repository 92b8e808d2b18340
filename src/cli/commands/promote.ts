import type { FunctionResource } from '../../../crds/function.ts';
import type { Release } from '../../../crds/release.ts';
import { API_VERSION, kinds } from '../../../lib/kube/kinds.ts';
import { annotations, keyOf, releaseRef } from '../../../lib/kube/names.ts';
import { connect, getFunction, mergePatch, type Cluster } from '../cluster.ts';
import type { ClusterOptions, OutputOptions, WaitOptions } from '../options.ts';
import { printData } from '../output.ts';
import { conclude, follow, holds, isSettled } from '../progress.ts';

interface PromoteOptions extends ClusterOptions, OutputOptions, WaitOptions {
  to: string;
  toContext?: string;
  approval?: 'Automatic' | 'Manual';
  dryRun?: boolean;
}

async function servingRelease({ kube }: Cluster, { metadata, status }: FunctionResource): Promise<Release> {
  const release = status.serving && (await kube.get<Release>(kinds.release, releaseRef(metadata, status.serving)));
  if (!release)
    throw new Error(`${metadata.name} has no verified release to promote; see funcflow status ${metadata.name}`);
  if (!release.status.image?.includes('@'))
    throw new Error(`the operator could not pin ${release.status.image}; name it by digest`);
  return release;
}

/** A new Function runs the release as it was verified. A route and schedules belong to one place, and stay there. */
function newSpec(fn: FunctionResource, { spec, status }: Release, approval: PromoteOptions['approval']): object {
  const { replicas, autoscale } = fn.spec.deploy;
  const pullSecrets = [
    ...(spec.build.secretRef ? [spec.build.secretRef] : []),
    ...(spec.deploy.imagePullSecrets ?? []),
  ];
  return {
    image: status.image,
    deploy: {
      ...spec.deploy,
      ...{ replicas, autoscale, enabled: undefined, route: undefined, public: undefined },
      imagePullSecrets: pullSecrets.length > 0 ? pullSecrets : undefined,
    },
    invoke: spec.invoke,
    rollout: { ...fn.spec.rollout, approval: approval ?? fn.spec.rollout.approval },
  };
}

export async function promote(name: string, options: PromoteOptions): Promise<void> {
  const origin = connect(options);
  const fn = await getFunction(origin, name);
  const release = await servingRelease(origin, fn);
  const metadata = { name, namespace: options.to, annotations: { [annotations.promotedFrom]: keyOf(fn.metadata) } };
  const manifest = { metadata, spec: newSpec(fn, release, options.approval) };
  if (options.dryRun) return printData({ apiVersion: API_VERSION, kind: 'Function', ...manifest }, options.output);

  const target = connect({ ...options, namespace: options.to, context: options.toContext ?? options.context });
  const existing = await target.kube.get<FunctionResource>(kinds.function, metadata);
  if (existing?.spec.source)
    throw new Error(
      `${keyOf(metadata)} is built from its own source; promote to another namespace, or delete that Function`,
    );
  // One that exists keeps its own settings, such as production's variables.
  const change = { image: release.status.image, rollout: options.approval && { approval: options.approval } };
  const applied = existing
    ? await mergePatch(target, existing, { metadata: { annotations: metadata.annotations }, spec: change })
    : await target.kube.create<FunctionResource>(kinds.function, manifest);
  if (!options.wait)
    return options.output ? printData(applied, options.output) : console.log(`${keyOf(metadata)} applied`);
  const isWaiting = ({ metadata: { generation }, status }: FunctionResource): boolean =>
    status.observedGeneration === generation && status.phase === 'AwaitingApproval';
  const promoted = await follow(target, applied, options.timeout, (one) => isSettled(one) || isWaiting(one));
  await conclude(promoted, holds(promoted, 'Ready') || isWaiting(promoted), options);
  if (isWaiting(promoted)) console.error(`Give it traffic with: funcflow approve ${name} -n ${options.to}`);
}
