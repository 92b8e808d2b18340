import { cpSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { environment, inClusterNetwork, temporalUiUrl } from './environment.ts';
import { packagePath } from '../bootstrap/package.ts';
import { full } from './images/debian.ts';
import { Sandbox } from './instance.ts';
import { SLOWNESS, step } from './progress.ts';
import { publish } from './publish.ts';
import { run } from './tools.ts';
import { up } from './up.ts';

const NAME = 'hello';
const RELEASE_TIMEOUT_MS = 300_000 * SLOWNESS;

interface Observed {
  metadata: { generation: number };
  status?: {
    observedGeneration?: number;
    phase?: string;
    url?: string;
    conditions?: { type: string; message: string }[];
  };
}

/** `npm start`: from nothing to an example that answers. */
export async function demo(): Promise<void> {
  const sandbox = new Sandbox();
  // The example's builder needs this one, which takes longest.
  await up(sandbox, { layers: [full] });
  const gitUrl = await publishExample(sandbox);
  const url = await step(`Releasing the Function "${NAME}" from ${gitUrl}`, () => release(sandbox, gitUrl));

  const curl = ['curl', '--silent', '--show-error', '--fail', '--retry', '5', '--retry-all-errors', url];
  const { program, args, env } = inClusterNetwork(sandbox, curl);
  const answer = await run(program, args, { env });
  console.log(`
${url} answers: ${answer.stdout}

Temporal UI: ${temporalUiUrl(sandbox)}

The sandbox is still running. Next:
  eval "$(npm run -s sandbox -- env)"
  kubectl get functions
  funcflow sandbox exec -- curl -s ${url}
  npm stop`);
}

async function publishExample(sandbox: Sandbox): Promise<string> {
  const dir = sandbox.path('examples', NAME);
  rmSync(dir, { recursive: true, force: true });
  cpSync(packagePath('examples/node'), dir, { recursive: true, filter: (path) => !path.endsWith('/node_modules') });
  // A fixed author and date give the same commit each time, so a second start releases nothing new.
  const date = '2025-01-01T00:00:00Z';
  const here = run({
    cwd: dir,
    env: { GIT_CONFIG_GLOBAL: '/dev/null', GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
  });
  await here`git init --quiet --initial-branch=main`;
  await here`git add --all`;
  await here`git -c user.name=Funcflow -c user.email=funcflow@example.com commit --message ${'Say hello'}`;
  return publish(sandbox, dir);
}

/** Applies the Function, prints each phase that it passes, and returns its URL once it is Ready. */
async function release(sandbox: Sandbox, url: string): Promise<string> {
  const kubectl = execa({ env: environment(sandbox) });
  const spec = { source: { git: { url } } };
  const input = JSON.stringify({
    apiVersion: 'funcflow.dev/v1alpha1',
    kind: 'Function',
    metadata: { name: NAME },
    spec,
  });
  await kubectl({ input })`kubectl apply --namespace=default --filename=-`;

  let shown: string | undefined;
  for (const deadline = Date.now() + RELEASE_TIMEOUT_MS; Date.now() < deadline; await sleep(250 * SLOWNESS)) {
    const { stdout } = await kubectl`kubectl get functions.funcflow.dev ${NAME} --namespace=default --output=json`;
    const { metadata, status } = JSON.parse(stdout) as Observed;
    if (!status?.phase || status.observedGeneration !== metadata.generation) continue;
    if (status.phase !== shown) console.error(`      ${(shown = status.phase)}`);
    if (status.phase === 'Ready' && status.url) return status.url;
    if (status.phase === 'Failed') {
      throw new Error(`The release failed: ${status.conditions?.find(({ type }) => type === 'Ready')?.message}`);
    }
  }
  throw new Error(`The Function is still ${shown ?? 'Pending'}. \`kubectl describe function ${NAME}\` says why.`);
}
