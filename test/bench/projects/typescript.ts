import { MANIFEST, server } from './node.ts';
import { npmDependencies, npmInstall } from './npm.ts';
import { defaultBases, type Project } from './project.ts';

const COMPILED = {
  ...MANIFEST,
  scripts: { build: 'tsc', start: 'node build/index.js' },
  devDependencies: { typescript: '5.9.3', '@types/express': '^5', '@types/node': '^24', '@types/pg': '^8' },
};
const TSCONFIG = {
  compilerOptions: { target: 'es2022', module: 'nodenext', strict: true, skipLibCheck: true, outDir: 'build' },
  include: ['src'],
};

export const typescript: Project = {
  title: 'TypeScript',
  bases: defaultBases('node'),
  dockerfile: ({ run }) => `FROM ${run} AS manifests
WORKDIR /app
COPY package.json package-lock.json ./

FROM manifests AS build
${npmInstall('--include=dev')}
COPY . .
RUN npm run --no-update-notifier build

FROM manifests
ENTRYPOINT ["node", "build/index.js"]
${npmInstall('--omit=dev')}
COPY --from=build /app/build build
`,
  dependencies: async (change) => ({
    ...(await npmDependencies({ '': COMPILED }, change)),
    'tsconfig.json': JSON.stringify(TSCONFIG),
  }),
  source: (version) => ({
    'src/index.ts': `import express from 'express';
import { nanoid } from 'nanoid';
import { Pool } from 'pg';
import { z } from 'zod';

${server(`'${version}'`)}`,
  }),
};
