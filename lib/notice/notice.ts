import type { NoticeEvent } from '../../crds/notify.ts';
import type { Release } from '../../crds/release.ts';
import { keyOf } from '../kube/names.ts';
import type { Settings } from '../support/settings.ts';
import { workflowUrl } from '../temporal/workflows.ts';

/** What each kind of receiver is told. It is also a CloudEvent's data. */
export interface Notice {
  /** The same on every attempt. */
  id: string;
  event: NoticeEvent;
  time: string;
  summary: string;
  cluster: string;
  namespace: string;
  function: string;
  release: number;
  trigger: string;
  repository?: string;
  commit?: string;
  image?: string;
  step?: string;
  reason?: string;
  cause?: string;
  url?: string;
}

const VERBS: Record<NoticeEvent, string> = {
  Started: 'has started',
  AwaitingApproval: 'waits for approval',
  Succeeded: 'succeeded',
  Failed: 'failed',
  Cancelled: 'was cancelled',
  Superseded: 'gave way to a newer one',
};

export function noticeOf(settings: Settings, { metadata, spec, status }: Release, event: NoticeEvent): Notice {
  const wasStopped = event === status.outcome && event !== 'Succeeded';
  const step = wasStopped ? status.step : undefined;
  const subject = `Release ${spec.number} of ${keyOf({ ...metadata, name: spec.function })}`;
  const times = { Started: status.startedAt, Succeeded: status.promotedAt } as Partial<Record<NoticeEvent, string>>;
  return {
    id: `${metadata.uid}-${event}`,
    event,
    time: times[event] ?? status.finishedAt ?? status.stepStartedAt ?? status.startedAt,
    summary: `${subject} (${spec.trigger}) ${VERBS[event]}${step ? ` at ${step}` : ''}`,
    cluster: settings.cluster,
    namespace: metadata.namespace,
    function: spec.function,
    release: spec.number,
    trigger: spec.trigger,
    repository: spec.source?.git?.url,
    commit: status.commit,
    image: status.image,
    step,
    ...(wasStopped && { reason: status.reason, cause: status.message }),
    url: settings.temporalUiUrl && workflowUrl(settings, status.workflowId ?? ''),
  };
}
