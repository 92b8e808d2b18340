import { run } from '../../support/sandbox.ts';
import { generatedModule } from './large.ts';
import { MANIFEST, node, REQUIRES, server } from './node.ts';
import { npmDependencies, npmInstall } from './npm.ts';
import type { Project } from './project.ts';

const [COMMITS, SERVICES, FILES_EACH] = [20_000, 200, 10];
const [OWN, LIBRARY] = ['functions/hello', 'packages/greeting'];
const MANIFESTS = {
  '': { workspaces: ['functions/*', 'packages/*'] },
  [OWN]: { ...MANIFEST, name: 'hello', dependencies: { ...MANIFEST.dependencies, '@bench/greeting': '*' } },
  [LIBRARY]: { name: '@bench/greeting', version: '1.0.0', dependencies: { ms: '^2' } },
  // Neither side should install this one's packages.
  'functions/other': { name: 'other', dependencies: { fastify: '^5' } },
};
const GREETING = `const ms = require('ms');
exports.greet = (version) => \`\${version}, up for \${ms(process.uptime() * 1000)}\`;
`;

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
  title: 'Node in a monorepo',
  path: OWN,
  bases: node.bases,
  dockerfile: ({ run: image }) => `FROM ${image}
WORKDIR /app
ENTRYPOINT ["node", "${OWN}/index.js"]
COPY --parents package.json package-lock.json ${OWN}/package.json ${LIBRARY}/package.json ./
${npmInstall(`--omit=dev --workspace=${OWN}`)}
COPY --parents ${LIBRARY} ${OWN} ./
`,
  dependencies: async (change) => ({
    ...(await npmDependencies(MANIFESTS, change, OWN)),
    [`${LIBRARY}/index.js`]: GREETING,
  }),
  source: (version) => ({
    [`${OWN}/index.js`]: `const { greet } = require('@bench/greeting');\n${REQUIRES}${server(`greet('${version}')`)}`,
  }),
  async fill(repo) {
    const input = Array.from({ length: COMMITS }, (_, index) => importedCommit(index)).join('');
    await run(['git', 'fast-import', '--quiet'], { cwd: repo.dir, input });
    await repo.git('reset', '--hard');
    await repo.publish();
    return `${COMMITS} commits, ${SERVICES * FILES_EACH} files`;
  },
};
