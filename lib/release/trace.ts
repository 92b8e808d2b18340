import type { Release, ReleaseStatus } from '../../crds/release.ts';
import { firstLine } from '../support/text.ts';
import { parseTraceparent, spanIds, type SpanIds, type Tracing } from '../support/tracing.ts';
import { isReleased } from './history.ts';

/** Those of one of a release's steps, or of the whole for `release`. */
export function releaseSpan({ metadata, spec }: Release, name: string): SpanIds {
  return spanIds(metadata.uid, name, parseTraceparent(spec.traceparent)?.traceId);
}

/** Records the spans that a change to a Release ends. The release's own lasts until it has traffic, or is stopped. */
export function traceRelease(tracing: Tracing, release: Release, before: ReleaseStatus): void {
  const { metadata, spec, status } = release;
  const wasStopped = status.outcome && status.outcome !== 'Succeeded' && !before.outcome;
  if (status.steps.length === before.steps.length && !wasStopped) return;
  const whole = releaseSpan(release, 'release');
  const common = {
    end: Date.now(),
    error: wasStopped ? firstLine(status.message) || status.outcome : undefined,
    attributes: {
      'k8s.namespace.name': metadata.namespace,
      'faas.name': spec.function,
      'faas.version': String(spec.number),
      'vcs.ref.head.revision': status.commit,
      'funcflow.trigger': spec.trigger,
    },
  };
  const { step = '', stepStartedAt = before.startedAt } = before;
  tracing.record({
    ...common,
    ...releaseSpan(release, step),
    name: step,
    parentId: whole.spanId,
    start: Date.parse(stepStartedAt),
  });
  if (isReleased({ status: before }) || !(wasStopped || isReleased(release))) return;
  const parentId = parseTraceparent(spec.traceparent)?.spanId;
  tracing.record({ ...common, ...whole, name: 'release', parentId, start: Date.parse(status.startedAt) });
}
