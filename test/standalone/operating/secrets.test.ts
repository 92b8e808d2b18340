import { randomBytes } from 'node:crypto';
import {
  credentials,
  crane,
  eventually,
  expect,
  IMAGES,
  privateRegistry,
  Repo,
  runInCluster,
  system,
  temporal,
  test,
  type KubeObject,
  type Namespace,
} from '../../support/index.ts';
import { applyInvocation, outcomeOf } from '../../support/witness.ts';

/** Builds queue for a slot with those of other tests. */
const patience = { timeout: 600_000 };
const marker = (name: string) => `${name}-${randomBytes(8).toString('hex')}`;
const fromSecret = (name: string, key: string) => ({ secretKeyRef: { name, key } });

/** Prints its variables and every credential that it can find, then says which well-known places exist. */
const INSTALL_SCRIPT = `
env | grep -i -e marker -e url -e password -e token -e auth -e registry_
cat /secrets/*/.[a-z]* "$HOME/.npmrc" "$HOME/.docker/config.json" "$HOME/.git-credentials" 2>/dev/null
echo "found:" $(ls -d /var/run/secrets /run/secrets/* /secrets/* /app/.git 2>/dev/null)
echo "build said $BUILD_MARKER $(printf %s "$BUILD_MARKER" | base64) $MIRROR_URL"
[ -z "$FAIL" ]`;

const SERVER = `require('node:http').createServer(({ headers }, response) => {
  const said = ['function said', process.env.RUN_MARKER, new URL(process.env.DATABASE_URL).password, headers['x-key']];
  console.log(said.join(' '));
  response.end(said.join(' '));
}).listen(process.env.PORT);
process.on('SIGTERM', () => process.exit());`;

async function historyOf({ status }: KubeObject): Promise<string> {
  const json = await temporal('workflow', 'show', '--workflow-id', status.workflowId, '--output', 'json');
  return JSON.stringify(JSON.parse(json), (key, value) =>
    key === 'data' && typeof value === 'string' ? Buffer.from(value, 'base64').toString() : value,
  );
}

/** The configuration, and the layers above the base image's. */
async function contentsOf(image: string): Promise<string> {
  const layersOf = async (name: string): Promise<string[]> =>
    JSON.parse(await crane('manifest', '--insecure', name)).layers.map(({ digest }: KubeObject) => digest);
  const [base, all] = await Promise.all([layersOf(IMAGES.node), layersOf(image)]);
  const layers = all.slice(base.length).map(async (digest) => {
    const blob = `${image.split('@')[0]}@${digest}`;
    return (await runInCluster(['sh', '-c', 'crane blob --insecure "$0" | gunzip', blob])).stdout;
  });
  return (await Promise.all([crane('config', '--insecure', image), ...layers])).join('\n');
}

async function buildLogs(ns: Namespace): Promise<string> {
  return (await ns.list('ControllerRevision', 'funcflow.dev/role=log')).map(({ data }) => data.log).join('\n');
}

test.concurrent('no planted secret reaches history, status, Events, logs or images', patience, async ({ ns }) => {
  const planted = {
    git: credentials.git.password,
    registry: privateRegistry.password,
    ...Object.fromEntries(['packages', 'build', 'run', 'database', 'header', 'url'].map((key) => [key, marker(key)])),
  } as Record<string, string>;
  const { build = '', run = '', header = '' } = planted;
  const [repo] = await Promise.all([
    Repo.create(
      {
        'server.js': SERVER,
        'install.sh': INSTALL_SCRIPT,
        'package.json': '{"scripts":{"postinstall":"sh install.sh"}}',
      },
      { access: 'https' },
    ),
    ns.applySecret('git', { username: credentials.git.username, password: credentials.git.password }),
    ns.applySecret(
      'push',
      { '.dockerconfigjson': privateRegistry.dockerConfigJson() },
      'kubernetes.io/dockerconfigjson',
    ),
    ns.applySecret('packages', { '.npmrc': `//packages.test/:_authToken=${planted.packages}\n` }),
    ns.applySecret('values', { build, run, header, database: `postgres://app:${planted.database}@db.test/app` }),
  ]);
  const request = { headers: [{ name: 'x-key', valueFrom: fromSecret('values', 'header') }] };
  const spec = (buildEnv: object[], expected: object) => ({
    source: { git: { url: repo.url, secretRef: { name: 'git' } } },
    build: {
      secretRef: { name: 'push' },
      packagesSecretRef: { name: 'packages' },
      env: [
        { name: 'BUILD_MARKER', valueFrom: fromSecret('values', 'build') },
        { name: 'MIRROR_URL', value: `https://user:${planted.url}@mirror.test/` },
        ...buildEnv,
      ],
    },
    deploy: {
      env: [
        { name: 'RUN_MARKER', valueFrom: fromSecret('values', 'run') },
        { name: 'DATABASE_URL', valueFrom: fromSecret('values', 'database') },
      ],
    },
    invoke: { ...request, expect: expected },
  });
  await ns.applyFunction('broken', spec([{ name: 'FAIL', value: '1' }], {}));
  await ns.applyFunction('refused', spec([], { status: 201 }));
  await ns.applyFunction('app', { ...spec([], {}), source: { inline: { 'server.js': SERVER } } });
  await applyInvocation(ns, 'call', { function: 'app', waitTimeout: '10m', ...request });
  const broken = await ns.waitForPhase('broken', 'Failed', patience);
  const refused = await ns.waitForPhase('refused', 'Failed', patience);
  const serving = await ns.waitForPhase('app', 'Ready', patience);
  await outcomeOf(ns, 'call', patience.timeout);
  const invocation = await ns.get('Invocation', 'call');

  const releases = await ns.list('Release');

  const places = {
    history: (await Promise.all([broken, refused, serving, invocation, ...releases].map(historyOf))).join('\n'),
    status: JSON.stringify([broken, serving, refused, invocation].map(({ status }) => status)),
    // Their specs are copies of the Functions', one of which has a password in a literal variable.
    releases: JSON.stringify(releases.map(({ metadata, status }) => [metadata, status])),
    podLogs: JSON.stringify(await ns.list('ControllerRevision', 'funcflow.dev/role=pod-log')),
    events: await eventually(async () => {
      const events = JSON.stringify(await ns.list('Event'));
      expect(events).toContain('function said');
      return events;
    }),
    operatorLog: await system.kubectl('logs', 'deployment/funcflow', '--all-containers'),
    buildLogs: await buildLogs(ns),
    image: await contentsOf(refused.status.attempt.image),
  };
  // Each place holds what was printed, so an absent marker was masked and not merely missed.
  for (const place of [places.history, places.status, places.events, places.buildLogs])
    expect(place).toContain('build said *** *** https://user:***@mirror.test/');
  for (const place of [places.history, places.status, places.events, places.releases, places.podLogs])
    expect(place).toContain('function said *** *** ***');
  expect(places.image).toContain('function said');
  expect(places.operatorLog).not.toBe('');
  const leaks = Object.entries(places).flatMap(([place, text]) =>
    Object.keys(planted).flatMap((key) => (text.includes(planted[key] ?? '') ? `${key} in ${place}` : [])),
  );
  expect(leaks).toEqual([]);

  // The install script had no token, no git or registry credential and no clone: only the Secret meant for it.
  expect(places.buildLogs).toMatch(/^found: \/secrets\/packages$/m);
  expect(places.buildLogs).not.toMatch(/^\w*(password|token|auth)\w*=/im);
  const secrets = (await ns.list('Secret')).map(({ metadata }) => metadata.name);
  expect(secrets.sort()).toEqual(['git', 'packages', 'push', 'values']);
});

test.concurrent("a Dockerfile's build secret stays out of its image", patience, async ({ ns }) => {
  const token = marker('token');
  await ns.applySecret('values', { token });
  const steps = 'ARG TOKEN\nRUN --mount=type=secret,id=TOKEN echo "build said $(cat /run/secrets/TOKEN)"';
  await ns.applyFunction('app', {
    source: { inline: { Dockerfile: `FROM ${IMAGES.node}\n${steps}\n` } },
    build: { env: [{ name: 'TOKEN', valueFrom: fromSecret('values', 'token') }] },
    deploy: { enabled: false },
  });
  const { status } = await ns.waitForPhase('app', 'Built', patience);
  expect(await buildLogs(ns)).toMatch(/^build said \*\*\*$/m);
  const contents = await contentsOf(status.image);
  expect(contents).toContain('build said');
  expect(contents).not.toContain(token);
});
