import { execa, type Options } from 'execa';
import { Agent, request } from 'undici';
import { controlService, dial } from '../../src/sandbox/control.ts';
import { PRIVATE_PACKAGE, readCredentials } from '../../src/sandbox/credentials.ts';
import { environment, inClusterNetwork } from '../../src/sandbox/environment.ts';
import { Sandbox } from '../../src/sandbox/instance.ts';
import { PRIVATE_NPM_URL, PRIVATE_REGISTRY } from '../../src/sandbox/network.ts';
import type { ServiceName } from '../../src/sandbox/node/services.ts';
import type { Pick } from '../faults/fleet.ts';

export const sandbox = new Sandbox(process.env.FUNCFLOW_TEST_SANDBOX);
export const credentials = readCredentials(sandbox);
export const env = environment(sandbox);

export const privateRegistry = {
  host: PRIVATE_REGISTRY,
  ...credentials.registry,
  /** The value of a pull Secret's `.dockerconfigjson`. */
  dockerConfigJson(password = credentials.registry.password): string {
    const { username } = credentials.registry;
    return JSON.stringify({
      auths: { [PRIVATE_REGISTRY]: { username, password, auth: btoa(`${username}:${password}`) } },
    });
  },
};

export const privateNpm = {
  url: PRIVATE_NPM_URL,
  token: credentials.npmToken,
  package: PRIVATE_PACKAGE,
  npmrc(token = credentials.npmToken): string {
    return `@sandbox:registry=${PRIVATE_NPM_URL}\n${PRIVATE_NPM_URL.replace('https:', '')}:_authToken=${token}\n`;
  },
};

export type RunOptions = Pick<Options, 'input' | 'cwd' | 'env' | 'reject' | 'timeout' | 'cancelSignal'>;

/** Runs a program on the host, with the sandbox's tools and kubeconfig. Returns execa's subprocess. */
export function run([program = '', ...args]: string[], options: RunOptions = {}) {
  return execa(program, args, { ...options, env: { ...env, ...options.env } });
}

/** The same in the cluster's network, where the sandbox's own certificates are trusted. */
export function runInCluster(command: string[], options: RunOptions = {}) {
  const { program, args, env: inside } = inClusterNetwork(sandbox, command);
  const bundle = sandbox.path('ca-bundle.crt');
  const trusted = ['SSL_CERT_FILE', 'GIT_SSL_CAINFO', 'CURL_CA_BUNDLE', 'NODE_EXTRA_CA_CERTS'].map((key) => [
    key,
    bundle,
  ]);
  return run([program, ...args], { ...options, env: { ...inside, ...Object.fromEntries(trusted), ...options.env } });
}

const stdoutOf =
  (runner: typeof run, program: string) =>
  async (...args: string[]): Promise<string> =>
    (await runner([program, ...args])).stdout;

export const kubectl = stdoutOf(run, 'kubectl');
export const helm = stdoutOf(run, 'helm');
export const temporal = stdoutOf(run, 'temporal');
export const funcflow = stdoutOf(run, 'funcflow');
export const crane = stdoutOf(runInCluster, 'crane');

export const services = {
  /** Ends a service, which stays down until `start`. */
  stop: (name: ServiceName) => controlService(sandbox, 'stop', name),
  /** Resolves once the service can be used. */
  start: (name: ServiceName) => controlService(sandbox, 'start', name),
  /** Crashes a service, which comes back by itself. */
  kill: (name: ServiceName) => controlService(sandbox, 'kill', name),
};

// No keep-alive: a kept connection would stay with one pod after its Service had moved on.
// Each call has its own agent, or it could wait for a connection that an earlier call gave up on.
const clusterNetwork: Agent.Options = {
  pipelining: 0,
  connect: ({ hostname, port }, done) =>
    void dial(sandbox, hostname, Number(port || 80)).then(
      (socket) => done(null, socket),
      (error) => done(error, null),
    ),
};

export interface CallOptions {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  timeout?: number;
}

/** Makes one plain-HTTP request from inside the cluster's network, with no retry. */
export async function call(url: string, { timeout = 10_000, ...options }: CallOptions = {}) {
  const method = options.method ?? (options.body === undefined ? 'GET' : 'POST');
  const signal = AbortSignal.timeout(timeout);
  const response = await request(url, { ...options, method, signal, dispatcher: new Agent(clusterNetwork) });
  return { status: response.statusCode, headers: response.headers, body: await response.body.text() };
}
