import type { Services } from '../services.ts';
import type { Step } from '../step.ts';
import { unlessAborted } from '../support/batcher.ts';

/** Finds the newest commit and fetches it. A project that cannot be built is refused here, before any Job. */
export async function clone({ sources, events }: Services, { fn, release, findings, signal }: Step): Promise<void> {
  const git = fn.spec.source?.git;
  if (git) {
    const remote = await sources.remote(fn.metadata.namespace, git);
    const polled = release.trigger === 'NewCommit' ? sources.justFound(remote, git, release.tree) : undefined;
    Object.assign(findings, polled ?? (await unlessAborted(sources.newest(remote, git), signal)));
  }
  const { source, funcYaml } = await unlessAborted(sources.project(fn, findings.commit), signal);
  findings.tree = source.tree;
  if (funcYaml?.ignored.length) {
    const message = `func.yaml sets fields that Funcflow does not honour: ${funcYaml.ignored.join(', ')}`;
    await events.record(fn, { type: 'Warning', reason: 'FieldIgnored', message });
  }
}
