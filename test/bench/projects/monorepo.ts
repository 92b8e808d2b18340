import { run } from '../../support/sandbox.ts';
import { generatedModule } from './large.ts';
import { node } from './node.ts';
import type { Project } from './project.ts';

const [COMMITS, SERVICES, FILES_EACH] = [20_000, 200, 10];

/** One commit in `git fast-import`'s format. It rewrites one file of one of the other services. */
function importedCommit(index: number): string {
  const path = `services/service-${index % SERVICES}/module-${Math.floor(index / SERVICES) % FILES_EACH}.js`;
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}`;
  return [
    'commit refs/heads/main',
    `committer Bench <bench@example.com> ${1_600_000_000 + index * 3600} +0000`,
    data(`Change ${path}`),
    ...(index === 0 ? ['from refs/heads/main^0'] : []),
    `M 100644 inline ${path}`,
    data(generatedModule(String(index))),
    '',
  ].join('\n');
}

export const monorepo: Project = {
  ...node,
  title: 'Node in a monorepo',
  path: 'functions/hello',
  async fill(repo) {
    const input = Array.from({ length: COMMITS }, (_, index) => importedCommit(index)).join('');
    await run(['git', 'fast-import', '--quiet'], { cwd: repo.dir, input });
    await repo.git('reset', '--hard');
    await repo.publish();
    return `${COMMITS} commits, ${SERVICES * FILES_EACH} files`;
  },
};
