import { caBundle } from '../../../src/sandbox/credentials.ts';
import { IMAGES } from '../../../src/sandbox/images/names.ts';
import { sandbox } from '../../support/sandbox.ts';
import { node } from './node.ts';
import { NPM_CI } from './npm.ts';
import { INSTALLING, type Project } from './project.ts';

/** The Node project with a Dockerfile that any builder can run: it has no mounts, and brings its own authorities. */
export const dockerfile: Project = {
  ...node,
  title: 'Dockerfile',
  bases: { build: IMAGES.buildah, run: IMAGES.node },
  dockerfile: ({ run }) => `FROM ${run}
WORKDIR /app
COPY package.json package-lock.json ca.crt ./
RUN echo ${INSTALLING} && NODE_EXTRA_CA_CERTS=ca.crt ${NPM_CI} --omit=dev --cache /tmp/npm && rm -rf /tmp/npm
COPY . .
ENTRYPOINT ["node", "index.js"]
`,
  fill: async (repo) => repo.write({ 'ca.crt': caBundle(sandbox) }),
  isDockerfile: true,
  serving: undefined,
};
