import { requestInputs } from '../lib/kube/inputs.ts';
import { awaitReadyPods } from '../lib/release/rollout.ts';
import { normalize } from '../lib/release/settings.ts';
import { releaseSpan } from '../lib/release/trace.ts';
import { podsOf, readyPodsOf } from '../lib/serving/health.ts';
import { meshAdvice } from '../lib/serving/mesh.ts';
import { withPodLog } from '../lib/serving/pod-log.ts';
import { headersOf, send } from '../lib/serving/request.ts';
import { toPod } from '../lib/serving/target.ts';
import { terminal, transient } from '../lib/support/errors.ts';
import { limits } from '../lib/support/limits.ts';
import type { Step } from '../lib/support/step.ts';
import { cut } from '../lib/support/text.ts';
import type { Services } from './services.ts';

/** A pod that was evicted, or a network that hiccuped, is not the release's fault. A refused port soon is. */
const CONNECTION_ATTEMPTS = 3;

/** The gate: calls the release's own pods, before they take traffic. */
export async function invoke(services: Services, step: Step): Promise<void> {
  const { cluster, inputs } = services;
  const { fn, release, attempt, result, signal } = step;
  const { namespace, uid } = fn.metadata;
  const workload = await awaitReadyPods(services, step);
  const request = normalize(release.spec).invoke;
  const destination = toPod(fn, workload, readyPodsOf(cluster, fn, workload));
  if (!request || !destination) throw transient('NoPod', 'the release has no ready pod to call');

  const mask = await inputs.mask(namespace, [...Object.keys(release.status.config ?? {}), ...requestInputs(request)]);
  const { answer, failure } = await send(destination, {
    request,
    headers: {
      ...services.tracing.headersFor(releaseSpan(release, 'invoke')),
      ...(await headersOf(inputs, namespace, request)),
    },
    idempotencyKey: `${uid}-${release.spec.number}`,
    mask,
    keepBytes: limits.gateAnswerKept,
    signal,
  });
  result.answer = answer;
  if (!failure) return;
  const pod = podsOf(cluster, fn, workload).find(({ status }) => status.podIP === destination.host);
  const unreached = /ECONN|EHOSTUNREACH|hang up/.test(failure) && attempt < CONNECTION_ATTEMPTS;
  if (!answer && (!pod || unreached)) throw transient('Unreachable', failure);
  const said = answer?.body && !answer.bodyEncoding ? `. It said: ${cut(answer.body.replace(/\s+/g, ' '), 300)}` : '';
  const advice = answer ? '' : meshAdvice(pod, workload);
  throw terminal('InvokeFailed', await withPodLog(services, fn, release, pod, failure + said + advice));
}
