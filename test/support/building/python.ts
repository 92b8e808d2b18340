// What the tests of Python projects share.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { PROXY_URL, NO_PROXY, BASE_REGISTRY } from '../../../src/sandbox/network.ts';
import { caBundle } from '../../../src/sandbox/credentials.ts';
import { eventually, run, sandbox, type Namespace, type Repo } from '../index.ts';

export const pyproject = (name: string, dependencies: string[], more = '') =>
  `[project]\nname = "${name}"\nversion = "1.0"\nrequires-python = ">=3.12"\ndependencies = ${JSON.stringify(dependencies)}\n${more}\n`;

/** A server from the standard library. `body` is a Python expression. */
export const pythonServer = (imports: string, body: string) => `import ${imports}
from wsgiref.simple_server import make_server
make_server("0.0.0.0", 8080, lambda _, start: (start("200 OK", []), [(${body}).encode()])[1]).serve_forever()
`;

/** Makes a lock file with the real tool, in a pod, since no lock file may name this machine's package index. */
export async function lockInPod(
  ns: Namespace,
  repo: Repo,
  tool: string,
  command: string,
  file: string,
): Promise<string> {
  const archive = join(repo.dir, '.git', 'source.tar');
  await repo.git('archive', '--output', archive, 'HEAD');
  const variables = {
    HTTPS_PROXY: PROXY_URL,
    NO_PROXY,
    SSL_CERT_FILE: '/ca',
    PIP_CERT: '/ca',
    REQUESTS_CA_BUNDLE: '/ca',
  };
  const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
  const containers = [{ name: 'lock', image: `${BASE_REGISTRY}/base/python:3.13`, command: ['sleep', '600'], env }];
  await ns.apply({ kind: 'Pod', metadata: { name: 'lock' }, spec: { containers, terminationGracePeriodSeconds: 0 } });
  await eventually(async () => (await ns.get('Pod', 'lock')).status.phase === 'Running', { timeout: 400_000 });
  const script = `mkdir /project; cd /project; base64 -d | tar -x; (pip install -q ${tool} && ${command}) >&2; cat ${file}`;
  const input = (await run(['base64', archive])).stdout;
  rmSync(archive);
  const exec = ['kubectl', '--namespace', ns.name, 'exec', '-i', 'lock', '--', 'sh', '-ec'];
  await run([...exec, 'cat >/ca'], { input: caBundle(sandbox) });
  const { stdout } = await run([...exec, script], { input });
  await ns.delete('Pod', 'lock');
  return `${stdout}\n`;
}
