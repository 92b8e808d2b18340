import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { afterAll, beforeAll, test } from 'vitest';
import { parse } from 'yaml';
import { expect, funcflow, Namespace, run, sandbox } from '../support/index.ts';

const ON_A_FUNCTION = ['status', 'history', 'logs', 'invoke', 'retry', 'cancel', 'rollback', 'rebuild', 'ui'];

let ns: Namespace;
let kubeconfig: string;

/** A kubeconfig with one context for each way to fail. */
beforeAll(async () => {
  ns = await Namespace.create();
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const closedPort = (server.address() as AddressInfo).port;
  server.close();
  const config = parse(readFileSync(sandbox.kubeconfig, 'utf8'));
  const { context } = config.contexts[0];
  config.clusters.push({ name: 'down', cluster: { server: `https://127.0.0.1:${closedPort}` } });
  config.users.push({ name: 'powerless', user: { token: await ns.kubectl('create', 'token', 'default') } });
  config.contexts.push(
    { name: 'here', context: { ...context, namespace: ns.name } },
    { name: 'down', context: { ...context, cluster: 'down' } },
    { name: 'powerless', context: { ...context, user: 'powerless', namespace: ns.name } },
  );
  kubeconfig = sandbox.path(`${ns.name}.kubeconfig`);
  writeFileSync(kubeconfig, JSON.stringify(config), { mode: 0o600 });
});
afterAll(() => ns.remove());

async function expectOneLine(context: string, args: string[], message: RegExp): Promise<void> {
  const result = await run(['funcflow', ...args, '--kubeconfig', kubeconfig, '--context', context], { reject: false });
  expect(result).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringMatching(/^error: [^\n]+$/) });
  expect(result.stderr).toMatch(message);
}

test.for([...ON_A_FUNCTION, 'deploy', 'import', 'manifestwork', 'sandbox'])(
  '%s --help has an example',
  async (command) => {
    expect(await funcflow(command, '--help')).toContain(`Examples:\n  funcflow ${command} `);
  },
);

test.for(ON_A_FUNCTION)("%s names a missing Function, in the context's namespace", (command) =>
  expectOneLine('here', [command, 'absent'], new RegExp(`no Function "absent" in namespace "${ns.name}"`)),
);

test.for([...ON_A_FUNCTION, 'deploy'])('%s names a missing cluster or permission', async (command) => {
  const args = [command, 'absent', ...(command === 'deploy' ? ['--image', 'absent'] : [])];
  await expectOneLine('down', args, /cannot reach the cluster at 127.0.0.1/);
  await expectOneLine('powerless', args, /is forbidden: .* cannot (get|patch) resource "functions"/);
});

test('an unknown context, and a spec that the cluster refuses, are one line each', async () => {
  await expectOneLine('nowhere', ['status'], /no context "nowhere"/);
  await expectOneLine('here', ['deploy', '1st', '--image', 'absent'], /must start with a letter/);
});
