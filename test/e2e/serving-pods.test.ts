import { stringify as toToml } from 'smol-toml';
import { writeConfig } from '../../src/sandbox/node/configure.ts';
import { crane, eventually, expect, IMAGES, REGISTRY, sandbox, test } from '../support/index.ts';
import { conditionOf, livePods, onlyDeployment, release, saying, serverOf, untilSays } from '../support/serving.ts';

/** Pushes an image that runs a Node program, and returns its digest. */
async function pushImage(tag: string, program: string, ...flags: string[]): Promise<string> {
  const start = ['--entrypoint=node', '--cmd=-e,eval(decodeURIComponent(process.env.PROGRAM))'];
  await crane('mutate', IMAGES.node, '-t', tag, ...start, `--env=PROGRAM=${encodeURIComponent(program)}`, ...flags);
  return crane('digest', tag);
}

test.concurrent('a function builds and runs under the restricted standard and a quota', async ({ ns }) => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await ns.patch('Namespace', ns.name, { metadata: { labels } });
  const hard = { 'requests.cpu': '4', 'requests.memory': '8Gi', 'limits.cpu': '8', 'limits.memory': '16Gi', pods: '4' };
  await ns.apply({ kind: 'ResourceQuota', metadata: { name: 'quota' }, spec: { hard } });
  await eventually(async () => Boolean((await ns.get('ResourceQuota', 'quota')).status.used));

  // Only a build Job can run the script that writes `made`.
  const answer = `fs.readFileSync('made') + fs.existsSync('/var/run/secrets/kubernetes.io')`;
  const inline = {
    'package.json': JSON.stringify({ scripts: { build: 'echo built > made', start: 'node server.js' } }),
    'server.js': `const fs = require('fs'); ${serverOf(answer)}`,
  };
  await release(ns, { source: { inline } });
  await untilSays(ns, 'built\nfalse');
});

test.concurrent("Funcflow's labels win, and a named service account brings its token", async ({ ns }) => {
  await ns.apply({ kind: 'ServiceAccount', metadata: { name: 'mine' } });
  const server = serverOf(`String(require('fs').existsSync('/var/run/secrets/kubernetes.io/serviceaccount/token'))`);
  const labels = { team: 'a', 'funcflow.dev/function': 'other', 'funcflow.dev/workload': 'other' };
  await release(ns, { source: { inline: { 'server.js': server } }, deploy: { labels, serviceAccountName: 'mine' } });
  await untilSays(ns, 'true');
  expect((await livePods(ns))[0]?.metadata.labels).toMatchObject({ team: 'a', 'funcflow.dev/function': 'hello' });
});

test.concurrent(
  'a failed pull or a crash loop shows its cause, and the last good release serves on',
  async ({ ns }) => {
    await release(ns, saying('good'));
    const unpulled = await release(ns, { image: `${REGISTRY}/${ns.name}/absent:1` }, 'Failed');
    expect(conditionOf(unpulled, 'Stalled')).toMatchObject({ status: 'True', reason: 'ImagePullFailed' });
    expect(unpulled.status.message).toContain('not found');

    const crash = 'console.error("no database"); process.exit(3)';
    await ns.applyFunction('hello', { source: { inline: { 'server.js': crash } } });
    const crashing = await ns.waitFor('hello', (fn) => conditionOf(fn, 'Ready').reason === 'CrashLoop');
    expect(crashing.status.message).toContain('exits with code 3');
    const failed = await ns.waitForPhase('hello', 'Failed');
    expect(conditionOf(failed, 'Stalled').message).toContain('no database');
    expect(conditionOf(failed, 'Available').status).toBe('True');
    expect((await ns.call('hello')).body).toBe('good');
  },
);

test.concurrent('a crash loop after the release shows in status, and clears with a new pod', async ({ ns }) => {
  const code = `const fs = require('fs');
    if (fs.existsSync('/state/broken')) process.exit(7);
    ${serverOf(`request.url === '/break' ? process.exit(fs.writeFileSync('/state/broken', '') ?? 7) : 'hi'`)}`;
  const volumes = [{ mountPath: '/state', emptyDir: {} }];
  await release(ns, { source: { inline: { 'server.js': code } }, deploy: { volumes } });
  await untilSays(ns, 'hi');
  await expect(ns.call('hello', { path: '/break' })).rejects.toThrow();

  const broken = await ns.waitFor('hello', (fn) => conditionOf(fn, 'Ready').reason === 'CrashLoop');
  expect(conditionOf(broken, 'Available')).toMatchObject({ status: 'False', reason: 'CrashLoop' });
  expect(broken.status.message).toContain('exits with code 7');
  await ns.delete('Pod', (await livePods(ns))[0]?.metadata.name);
  expect((await ns.waitForPhase('hello', 'Ready')).status.attempt.number).toBe(1);
});

test.concurrent('a tag is pinned to its digest until a rebuild', async ({ ns }) => {
  const repository = `${REGISTRY}/${ns.name}/prebuilt`;
  const first = await pushImage(`${repository}:1`, serverOf('"one"'));
  expect((await release(ns, { image: `${repository}:1` })).status.image).toBe(`${repository}@${first}`);

  const second = await pushImage(`${repository}:1`, serverOf('"two"'));
  await ns.delete('Deployment', (await onlyDeployment(ns)).metadata.name);
  expect((await onlyDeployment(ns)).spec.template.spec.containers[0].image).toBe(`${repository}@${first}`);
  await ns.signal('hello', 'rebuild');
  await ns.waitFor('hello', ({ status }) => status.image === `${repository}@${second}`);
  await untilSays(ns, 'two');
});

test.concurrent('an image that only the nodes can pull deploys as written', async ({ ns }) => {
  // The name is in no DNS. Only containerd knows a mirror for it.
  const [host, server] = ['nodes-only.cluster.local', `http://${REGISTRY}`];
  writeConfig(sandbox, `registry-hosts/${host}/hosts.toml`, toToml({ server, host: { [server]: {} } }));
  await pushImage(`${REGISTRY}/${ns.name}/mirrored:1`, serverOf('"mirrored"'));
  const image = `${host}/${ns.name}/mirrored:1`;
  expect((await release(ns, { image })).status.image).toBe(image);
  await untilSays(ns, 'mirrored');
  await eventually(async () => (await ns.list('Event')).some(({ reason }) => reason === 'ImageNotPinned'));
});

// The image is a stand-in with the watchdog's port, paths and variable, and a user that has a name but no number.
test.concurrent('an OpenFaaS image runs with its health path and secrets folder', async ({ ns }) => {
  const image = `${REGISTRY}/${ns.name}/watchdog:1`;
  const secret = `require('fs').readFileSync('/var/openfaas/secrets/api-key')`;
  const watchdog = serverOf(`request.url === '/_/health' ? 'OK' : ${secret}`).replace('process.env.PORT', '8080');
  await pushImage(image, watchdog, '--env=fprocess=cat', '--user=app');
  await ns.applySecret('keys', { 'api-key': 'sesame' });
  const volumes = [{ mountPath: '/var/openfaas/secrets', projected: { sources: [{ secret: { name: 'keys' } }] } }];
  await release(ns, { image, deploy: { volumes, securityContext: { readOnlyRootFilesystem: true } } });
  await untilSays(ns, 'sesame');
  const probe = { httpGet: { path: '/_/health', port: 8080 } };
  expect((await livePods(ns))[0]?.spec.containers[0]).toMatchObject({ readinessProbe: probe, livenessProbe: probe });
});
