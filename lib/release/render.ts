import type { Artifact, Release, ReleaseStatus } from '../../crds/release.ts';
import { ABSENT, missingInput, podInputs } from '../kube/inputs.ts';
import { workloadName } from '../kube/names.ts';
import { healthOf } from '../serving/health.ts';
import { podSettingsOf } from '../serving/pod-settings.ts';
import { podTemplate } from '../serving/pod.ts';
import { isOnKnative } from '../serving/scale.ts';
import { hashOf } from '../support/hash.ts';
import type { Step } from '../support/step.ts';
import { hasTraffic } from './history.ts';
import type { ReleaseServices } from './services.ts';
import { servingStateOf, workloadFor } from './serving-state.ts';
import { keysOf } from './settings.ts';

/** A release whose pods are running now, and are just what this one's would be. */
function releaseWithSamePods(
  { cluster }: ReleaseServices,
  { fn, release }: Step,
  image: string,
  config: Record<string, string>,
): Release | undefined {
  if (release.spec.rebuild) return undefined;
  const state = servingStateOf(cluster, fn);
  // Knative takes an earlier revision's name again only while that is its newest.
  const running = state.releases.filter(hasTraffic).slice(0, isOnKnative(release) ? 1 : undefined);
  return running.find((other) => {
    const workload = workloadFor(state, other);
    const isSame = other.status.image === image && keysOf(other.spec).pods === keysOf(release.spec).pods;
    return (
      isSame && hashOf(other.status.config) === hashOf(config) && workload && !healthOf(cluster, fn, workload).problem
    );
  });
}

/** Renders a release's pods, which is done once. It shares those of a running release if they would be no different. */
export async function renderPods(
  services: ReleaseServices,
  step: Step,
  artifact: Artifact,
): Promise<Partial<ReleaseStatus>> {
  const { fn, release } = step;
  const { namespace } = fn.metadata;
  const settings = podSettingsOf(services.cluster, release, artifact);
  const config = await services.inputs.fingerprints(namespace, podInputs(settings), true);
  step.result.config = config;
  const missing = podInputs(settings, true).find((input) => config[input] === ABSENT);
  if (missing) throw missingInput(namespace, missing);
  const same = releaseWithSamePods(services, step, artifact.image, config);
  if (same) return { workload: same.status.workload, template: same.status.template };
  const workload = workloadName(fn.metadata, release.spec.number);
  return { workload, template: podTemplate(services.cluster, release, workload, artifact, settings) };
}
