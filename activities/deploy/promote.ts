import { setTimeout as sleep } from 'node:timers/promises';
import { milliseconds } from '../../crds/duration.ts';
import type { Services } from '../services.ts';
import type { Step } from '../step.ts';
import { lasting } from '../support/faults.ts';
import { convergeUntil } from './deploy.ts';
import { routeHasMoved } from './dependents/knative.ts';
import { isReady, podsOf } from './health.ts';
import { fetchRecords } from './world.ts';

/** Nothing reports when each node's proxy has the new endpoints, so Ready waits about that long. */
const PROXY_SYNC_MILLISECONDS = 150;

/** Moves the Service to the verified release. The old pods go, and drain, once the status says that it serves. */
export async function promote(services: Services, step: Step): Promise<void> {
  const { cluster } = services;
  const deadline = Date.now() + milliseconds(step.fn.spec.deploy.timeout);
  await fetchRecords(cluster, step.fn);
  const hasPods = await convergeUntil(services, step, ({ fn }, candidate) => {
    const knative = candidate.record.target === 'knative';
    if (!knative && candidate.replicas === 0) return false;
    const ready = new Set(
      podsOf(cluster, fn, candidate)
        .filter(isReady)
        .map(({ metadata }) => metadata.name),
    );
    const endpoints = cluster.endpointSlices.of(fn.metadata).flatMap((slice) => slice.endpoints ?? []);
    const listed = endpoints.some(({ targetRef, conditions }) => conditions?.ready && ready.has(targetRef?.name ?? ''));
    if (knative ? routeHasMoved(cluster, fn, candidate) : listed) return true;
    if (Date.now() < deadline) return undefined;
    throw lasting(
      'NotRouted',
      `traffic did not move within deploy.timeout; check ${knative ? "the Knative Service's conditions" : 'that the new pods stay ready'}`,
    );
  });
  if (hasPods) await sleep(PROXY_SYNC_MILLISECONDS);
}
