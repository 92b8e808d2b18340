import { requestInputs } from '../clients/inputs.ts';
import { awaitCandidate, withLog } from '../deploy/deploy.ts';
import { podsOf } from '../deploy/health.ts';
import { fetchRecords } from '../deploy/world.ts';
import type { Services } from '../services.ts';
import type { Step } from '../step.ts';
import { lasting, passing } from '../support/faults.ts';
import { limits } from '../support/limits.ts';
import { cut } from '../support/text.ts';
import { toPod } from './destination.ts';
import { headersOf, send } from './request.ts';

/** A pod that was evicted, or a network that hiccuped, is not the release's fault. A refused port soon is. */
const CONNECTION_ATTEMPTS = 3;

/** The gate: calls the release's own pods, before they take traffic. */
export async function invoke(services: Services, step: Step): Promise<void> {
  const { cluster, inputs } = services;
  const { fn, release, findings, signal } = step;
  const { namespace, uid } = fn.metadata;
  await fetchRecords(cluster, fn);
  const { candidate, pods } = await awaitCandidate(services, step);
  const request = candidate.record.invoke;
  const destination = toPod(fn, candidate, pods);
  if (!request || !destination) throw passing('NoPod', 'the release has no ready pod to call');

  const { answer, failure } = await send(destination, {
    request,
    headers: await headersOf(inputs, namespace, request),
    idempotencyKey: `${uid}-${release.number}`,
    mask: await inputs.mask(namespace, [...Object.keys(candidate.record.config), ...requestInputs(request)]),
    keepBytes: limits.gateAnswerKept,
    signal,
  });
  findings.answer = answer;
  if (!failure) return;
  const pod = podsOf(cluster, fn, candidate).find(({ status }) => status.podIP === destination.host);
  const unreached = /ECONN|EHOSTUNREACH|hang up/.test(failure) && (release.attempts ?? 0) < CONNECTION_ATTEMPTS;
  if (!answer && (!pod || unreached)) throw passing('Unreachable', failure);
  const said = answer?.body && !answer.bodyEncoding ? `. It said: ${cut(answer.body.replace(/\s+/g, ' '), 300)}` : '';
  throw lasting('InvokeFailed', await withLog(services, fn, candidate, pod, failure + said));
}
