import { npmDependencies, npmInstall, type Manifest } from './npm.ts';
import { defaultBases, type Project } from './project.ts';

export const MANIFEST = {
  scripts: { start: 'node index.js' },
  dependencies: { express: '^5', pg: '^8', zod: '^4' },
} satisfies Manifest;

/** The same text is JavaScript and TypeScript. `answer` is an expression. */
export const server = (answer: string) => `const pool = new Pool();
const query = z.object({ name: z.string().default('world') });
const app = express();
app.get('/', (request, response) => {
  response.json({ answer: ${answer}, id: nanoid(), clients: pool.totalCount, ...query.parse(request.query) });
});
app.listen(8080);
process.on('SIGTERM', () => process.exit());
`;

export const REQUIRES = `const express = require('express');
const { nanoid } = require('nanoid');
const { Pool } = require('pg');
const { z } = require('zod');
`;

/** Nothing here needs a compiler, so one stage on the slim image is quickest: no packages are copied. */
const dockerfile = (image: string, flags: string) => `FROM ${image}
WORKDIR /app
ENTRYPOINT ["node", "index.js"]
COPY package.json package-lock.json ./
${npmInstall(flags)}
COPY . .
`;

export const node: Project = {
  title: 'Node',
  bases: defaultBases('node'),
  dockerfile: ({ run }) => dockerfile(run, '--omit=dev'),
  dependencies: (change) => npmDependencies({ '': MANIFEST }, change),
  source: (version) => ({ 'index.js': REQUIRES + server(`'${version}'`) }),
  serving: { hasFloor: true },
};

const HOOK = `const { readFileSync, writeFileSync } = require('node:fs');
writeFileSync('checksum.txt', require('node:crypto').hash('sha256', readFileSync('index.js')));
`;
const HOOKED = { ...MANIFEST, scripts: { ...MANIFEST.scripts, postinstall: 'node checksum.js' } };

export const hook: Project = {
  ...node,
  title: 'Node with a postinstall',
  dockerfile: ({ run }) =>
    `${dockerfile(run, '--omit=dev --ignore-scripts')}RUN npm run --no-update-notifier postinstall\n`,
  dependencies: async (change) => ({ ...(await npmDependencies({ '': HOOKED }, change)), 'checksum.js': HOOK }),
  serving: undefined,
};
