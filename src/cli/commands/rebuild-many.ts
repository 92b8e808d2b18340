import PQueue from 'p-queue';
import type { FunctionResource } from '../../../crds/function.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { keyOf } from '../../../lib/kube/names.ts';
import { firstLine } from '../../../lib/support/text.ts';
import { changes, connect } from '../cluster.ts';
import { explain } from '../errors.ts';
import type { ClusterOptions, WaitOptions } from '../options.ts';
import { holds, isSettled } from '../progress.ts';
import { signalAndAwaitAnswer } from './signal.ts';

const AT_ONCE = 3;

interface RebuildOptions extends ClusterOptions, WaitOptions {
  selector?: string;
  allNamespaces?: boolean;
}

/** Why a rebuild would ship what a person or a bake has kept out. */
function reasonToSkip({ spec, status }: FunctionResource): string | undefined {
  if (!spec.source) return 'it runs a prebuilt image';
  if (spec.suspend) return 'it is suspended';
  const isHeld =
    ['RolledBack', 'Cancelled'].includes(status.phase ?? '') ||
    ['Crashed', 'PodsLost'].includes(status.attempt?.reason ?? '');
  return isHeld ? 'its newest commit is held back; rebuild it by name to release that' : undefined;
}

export async function rebuildMany(options: RebuildOptions): Promise<void> {
  const { kube, namespace } = connect(options);
  const functions = await kube.list<FunctionResource>(kinds.function, options.allNamespaces ? undefined : namespace, {
    labelSelector: options.selector ?? '',
  });
  if (functions.length === 0) throw new Error('no Function matches; list them with funcflow status');

  async function rebuild(start: FunctionResource): Promise<string> {
    const { name, namespace } = start.metadata;
    const skipped = reasonToSkip(start);
    if (skipped) return `skipped, as ${skipped}`;
    let fn = await signalAndAwaitAnswer({ kube, namespace }, 'rebuild', name, options);
    if (!options.wait) return 'rebuild accepted';
    const isWaiting = (): boolean => fn.status.phase === 'AwaitingApproval';
    for await (fn of changes(kube, kinds.function, fn, options.timeout)) if (isSettled(fn) || isWaiting()) break;
    if (!holds(fn, 'Ready') && !isWaiting()) throw new Error(firstLine(fn.status.message));
    return fn.status.phase ?? '';
  }

  let failed = 0;
  await new PQueue({ concurrency: AT_ONCE }).addAll(
    functions.map((fn) => async () => {
      const outcome = await rebuild(fn).catch((error: unknown) => (failed++, `failed: ${explain(error)}`));
      console.log(`${keyOf(fn.metadata)}: ${outcome}`);
    }),
  );
  if (failed > 0) throw new Error(`${failed} of ${functions.length} Functions were not rebuilt`);
}
