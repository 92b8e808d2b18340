import { kinds } from '../lib/kube/kinds.ts';
import { buildJobName } from '../lib/kube/names.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import type { Services } from './services.ts';
import { readSubject } from './step.ts';

/** Undoes the build step. */
export async function removeBuild(services: Services, subject: Subject): Promise<void> {
  const { fn, release } = (await readSubject(services, subject)) ?? {};
  if (!fn || release?.status.step !== 'build') return;
  await services.cluster.kube.delete(kinds.job, {
    ...subject,
    uid: undefined,
    name: buildJobName(fn.metadata, release.spec.number),
  });
  await services.records.update(release, () => ({ undone: ['stopped its build'] }));
}
