import { subjectOf } from '../lib/build/builds.ts';
import { requireStart } from '../lib/build/project.ts';
import { artifactOf, reusableRelease, servingRelease } from '../lib/release/history.ts';
import { releasesOf } from '../lib/release/serving-state.ts';
import { unlessAborted } from '../lib/support/batcher.ts';
import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';
import { requireCurrentSpec } from './step.ts';

/** Finds the commit and fetches it. A project that cannot be built is refused here, before any Job. */
export async function clone({ cluster, sources, projects, events, builds }: Services, step: Step): Promise<void> {
  const { fn, release, result, signal } = step;
  await requireCurrentSpec(step);
  projects.prepare();
  const git = fn.spec.source?.git;
  if (git && !release.status.commit) {
    const remote = await sources.remote(fn.metadata.namespace, git);
    const commit = await unlessAborted(sources.newest(remote, git, release.spec.number === 1 && !git.revision), signal);
    const { tree } = await unlessAborted(projects.identify(fn, remote, commit), signal);
    Object.assign(result, { commit, tree });
  }
  const project = await unlessAborted(projects.at(fn, result.commit ?? release.status.commit), signal);
  const { funcYaml, detected, source } = project;
  const tree = result.tree ?? release.status.tree ?? source.tree;
  Object.assign(result, { tree, detected });
  requireStart(project, Boolean(release.spec.deploy.command));
  // As after a revert: what is serving was built from just these files.
  const built = reusableRelease([servingRelease(releasesOf(cluster, fn))], release.spec, tree);
  if (built && !release.spec.rebuild && !release.spec.bases) Object.assign(result, artifactOf(built));
  else void builds.startEarly({ ...subjectOf(step), commit: result.commit ?? release.status.commit });
  if (funcYaml?.ignored.length) {
    const message = `func.yaml sets fields that Funcflow does not honour: ${funcYaml.ignored.join(', ')}`;
    await events.record(fn, { type: 'Warning', reason: 'FieldIgnored', message });
  }
}
