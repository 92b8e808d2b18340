import { call, describe, eventually, expect, IMAGES, REGISTRY, system, temporal, test } from '../support/index.ts';
import { witness, witnessFiles } from '../support/witness.ts';

const buildOnly = (build: object = {}, files: object = {}) => ({
  source: { inline: { ...witnessFiles, ...files } },
  build,
  deploy: { enabled: false },
});

/** Two mock servers on loopback: a registry, and the place that it sends crane to by the name localhost. */
const LEAD_CRANE_TO_LOCALHOST = `
const listen = (handler) => new Promise((resolve) => {
  const server = require('node:http').createServer(handler).listen(0, '127.0.0.1', () => resolve(server.address().port));
});
(async () => {
  let reached = 0;
  const to = 'http://localhost:' + (await listen((_, response) => response.writeHead(400).end(String(++reached))));
  const redirect = await listen(({ url }, response) => response.writeHead(url === '/v2/' ? 200 : 307, { location: to }).end());
  const realm = await listen((_, response) => response.writeHead(401, { 'www-authenticate': 'Bearer realm="' + to + '"' }).end());
  const said = await Promise.all([redirect, realm].map((port) => new Promise((resolve) =>
    require('node:child_process').execFile('crane', ['digest', '127.0.0.1:' + port + '/app:1'], (_, __, stderr) => resolve(stderr)))));
  console.log(JSON.stringify({ reached, said }));
  process.exit();
})()`;

describe.concurrent('a tenant', () => {
  test("cannot push to, or build on, another namespace's images", async ({ ns }) => {
    const theirs = `${REGISTRY}/functions/${ns.name}-other/app`;
    const attempts = {
      repository: buildOnly({ repository: theirs }),
      base: buildOnly({ baseImage: `${theirs}:1` }),
      'func-yaml': buildOnly({}, { 'func.yaml': `build: {baseImage: "${theirs}:1"}` }),
      'shared-base': buildOnly({ repository: IMAGES.python.replace(/:[^:]*$/, '') }),
    };
    for (const [name, spec] of Object.entries(attempts)) await ns.applyFunction(name, spec);
    for (const name of Object.keys(attempts))
      expect((await ns.waitForPhase(name, 'Failed')).status.message).toContain('does not belong to this namespace');
  });

  test('gets no pod that its namespace would refuse', async ({ ns }) => {
    await ns.patch('Namespace', ns.name, {
      metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
    });
    const funcYaml = 'run: {volumes: [{path: /host, hostPath: {path: /}}]}';
    await ns.applyFunction('root', witness({ securityContext: { runAsUser: 0 } }));
    await ns.applyFunction('host', buildOnly({}, { 'func.yaml': funcYaml }));
    for (const deploy of [
      { securityContext: { privileged: true } },
      { hostNetwork: true },
      { volumes: [{ mountPath: '/host', hostPath: { path: '/' } }] },
    ])
      await expect(ns.applyFunction('refused', witness(deploy))).rejects.toThrow(/not declared in schema/);
    expect((await ns.waitForPhase('root', 'Failed')).status.message).toContain('PodSecurity');
    expect((await ns.waitForPhase('host', 'Failed')).status.message).toContain('needs exactly one source');
    expect(await ns.list('Pod')).toEqual([]);
  });

  test('cannot supply a spec by a signal', async ({ ns }) => {
    await ns.applyFunction('app', buildOnly());
    const before = await ns.waitForPhase('app', 'Built');
    const payload = JSON.stringify({ spec: { image: 'other.test/app:1' } });
    for (const name of ['changed', 'rebuild', 'pushed', 'spec'])
      await temporal(
        'workflow',
        'signal',
        '--workflow-id',
        before.status.workflowId,
        '--name',
        name,
        '--input',
        payload,
      );
    await eventually(
      async () => (await ns.list('Event')).filter(({ reason }) => reason === 'SignalIgnored').length === 3,
    );
    const { spec, status } = await ns.get('Function', 'app');
    expect([spec, status.image, status.attempt]).toEqual([before.spec, before.status.image, before.status.attempt]);
  });

  test('cannot apply an option, a path or a password where a name belongs', async ({ ns }) => {
    const url = 'https://git.test/app.git';
    for (const git of [
      { url: '--upload-pack=false' },
      { url: 'file:///tmp' },
      { url: 'ext::false' },
      { url: 'https://user:hunter2@git.test/app.git' },
      { url, revision: '--output=x' },
      { url, path: 'a/../..' },
    ])
      await expect(ns.applyFunction('app', { source: { git } })).rejects.toThrow(/source\.git\.\w+: .*must/);
    await expect(ns.applyFunction('app', { image: '--insecure' })).rejects.toThrow(/must be an image name/);
    await expect(ns.applyFunction('app', witness({}, { invoke: { path: 'http://other.test/' } }))).rejects.toThrow(
      /must start with \//,
    );
  });

  test('cannot reach the embedded Temporal from the cluster', async () => {
    const [pod] = await system.list('Pod', 'app.kubernetes.io/name=funcflow');
    expect((await call(`http://${pod?.status.podIP}:8081/healthz`)).status).toBe(200);
    for (const port of [7233, 8233]) await expect(call(`http://${pod?.status.podIP}:${port}/`)).rejects.toThrow();
  });

  test("cannot lead the operator's crane to localhost by a registry's redirect or realm", async () => {
    const output = await system.kubectl('exec', 'deployment/funcflow', '--', 'node', '-e', LEAD_CRANE_TO_LOCALHOST);
    const triedLocalhost = expect.stringContaining('http://localhost:');
    expect(JSON.parse(output)).toEqual({ reached: 0, said: [triedLocalhost, triedLocalhost] });
  });
});
