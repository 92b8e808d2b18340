import { ApplicationFailure } from '@temporalio/common';
import type { FunctionResource } from '../../crds/function.ts';
import type { Release, ReleaseSpec, ReleaseStatus } from '../../crds/release.ts';
import { tolerate } from '../kube/client.ts';
import { ABSENT } from '../kube/inputs.ts';
import { kinds } from '../kube/kinds.ts';
import { keyOf, releaseRef } from '../kube/names.ts';
import { isOwnedBy, refusal } from '../kube/ownership.ts';
import { problemOf, type Problem } from '../support/errors.ts';
import { decide } from './decide.ts';
import { observe, refreshStores } from './observe.ts';
import type { PendingCommand } from './pending-commands.ts';
import type { ReleaseServices } from './services.ts';
import type { Action, Situation } from './situation.ts';

/** Far more than any history needs. It turns a fault in the decision into an error, and not an endless loop. */
const MOST_ROUNDS = 50;

export interface Settled {
  situation: Situation;
  answered: (PendingCommand & { ignored?: string })[];
  /** Why a Release could not be made. */
  blocked?: Problem;
}

async function create(
  { cluster, records }: ReleaseServices,
  fn: FunctionResource,
  spec: ReleaseSpec,
  status: ReleaseStatus,
): Promise<Release> {
  // An earlier Function of the same name may have left it behind.
  const leftOver = cluster.releases.get(releaseRef(fn.metadata, spec.number));
  if (leftOver?.metadata.ownerReferences?.length && !isOwnedBy(leftOver, fn)) {
    const current = await cluster.readFunction(fn.metadata);
    if (current?.metadata.uid === fn.metadata.uid) await cluster.kube.delete(kinds.release, leftOver.metadata);
  }
  return records.create(fn, spec, status).catch(refusal);
}

async function carryOut(
  services: ReleaseServices,
  fn: FunctionResource,
  action: Action,
  notify: (release: Release, created: boolean) => void,
): Promise<void> {
  if (action.type === 'delete') return services.cluster.kube.delete(kinds.release, action.release.metadata);
  if (action.type === 'create') return notify(await create(services, fn, action.spec, action.status), true);
  notify(await services.records.write(action.release, action.change), false);
}

/** Decides and acts until nothing is left to do. `undefined` when the Function has gone in the meantime. */
export async function settle(
  services: ReleaseServices,
  { metadata }: FunctionResource,
  {
    commandsOf,
    ...news
  }: { commandsOf: (fn: FunctionResource) => PendingCommand[] } & Pick<Situation, 'head' | 'moved'>,
  notify: (release: Release, created: boolean) => void,
): Promise<Settled | undefined> {
  const answered: Settled['answered'] = [];
  let fresh = false;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const observed = await observe(services, metadata, fresh);
    if (observed?.fn.metadata.uid !== metadata.uid || observed.fn.metadata.deletionTimestamp) return undefined;
    const situation = { ...observed, ...news };
    const { fn, releases } = situation;
    const pending = commandsOf(fn).find(({ command }) => !answered.some((one) => one.command.id === command.id));
    const { actions, answer } = decide(situation, pending?.command);
    const onlyTrims = !answer && actions.every(({ type }) => type === 'delete');
    // The API server refuses a second Release of one name, so a first needs no fresh view. A Secret that was applied
    // with it may not have been seen yet, though.
    const isFirst = releases.length === 0 && !fn.status.attempt && !Object.values(situation.inputs).includes(ABSENT);
    if (!fresh && !onlyTrims && !isFirst) {
      await refreshStores(services.cluster, fn);
      fresh = true;
      continue;
    }
    try {
      for (const action of actions) await carryOut(services, fn, action, notify);
    } catch (error) {
      if (error instanceof ApplicationFailure) return { situation, answered, blocked: problemOf(error, 'Refused') };
      tolerate(404, 409)(error);
      await refreshStores(services.cluster, fn);
      continue;
    }
    if (pending && answer) answered.push({ ...pending, ...answer });
    if (onlyTrims) {
      const kept = releases.filter(
        (release) => !actions.some((action) => action.type === 'delete' && action.release === release),
      );
      return { situation: { ...situation, releases: kept }, answered };
    }
  }
  throw new Error(`the releases of ${keyOf(metadata)} do not settle`);
}
