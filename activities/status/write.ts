import type { FunctionResource } from '../../crds/function.ts';
import { kinds } from '../../crds/kinds.ts';
import type { Observation } from '../../crds/observation.ts';
import type { Notice, Subject } from '../../crds/protocol.ts';
import type { FunctionStatus } from '../../crds/status.ts';
import type { Services } from '../services.ts';
import { stale } from '../support/faults.ts';
import { hashOf } from '../support/hash.ts';
import { digestOf } from './observe.ts';

/** Writes the status if it differs, and only over the one that the workflow last saw. Returns its sequence number. */
export async function writeStatus(
  { cluster, events, settings, meters }: Services,
  subject: Subject,
  wanted: FunctionStatus,
  seen: Observation,
  notices: Notice[],
): Promise<number> {
  const { uid, sequence } = subject;
  const fn = await cluster.functionFor(subject);
  // The workflow's next look finds that the Function is gone.
  if (!fn) return sequence;
  if (fn.status.sequence !== sequence) throw stale();

  const { temporalUiUrl, temporalNamespace } = settings;
  const page = `/namespaces/${temporalNamespace}/workflows/${encodeURIComponent(wanted.workflowId ?? '')}`;
  const status = {
    ...wanted,
    observed: digestOf(seen, wanted),
    workflowUrl: temporalUiUrl && temporalUiUrl.replace(/\/$/, '') + page,
  };
  const recorded = notices.map((notice) => events.record(fn, notice));
  // Whoever sees a fault in the status then finds its Event too.
  if (notices.some(({ type }) => type === 'Warning')) await Promise.all(recorded);
  if (hashOf(status) === hashOf(fn.status)) return sequence;

  const patch = [
    { op: 'test', path: '/metadata/uid', value: uid },
    { op: 'test', path: '/status/sequence', value: sequence },
    { op: 'add', path: '/status', value: { ...status, sequence: sequence + 1 } },
  ];
  const written = await cluster.kube
    .patch<FunctionResource>(kinds.function, subject, patch, 'status')
    .catch(async (error: unknown) => {
      const live = await cluster.readFunction(subject);
      if (live?.metadata.uid !== uid) return undefined;
      throw live.status.sequence === sequence ? error : stale();
    });
  if (!written) return sequence;
  cluster.functions.remember(written);
  const [ended] = status.releases ?? [];
  if (ended?.outcome && ended.number !== fn.status.releases?.[0]?.number)
    meters.releaseEnded(ended.outcome, ended.stages);
  return sequence + 1;
}
