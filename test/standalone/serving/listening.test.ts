import { ensureLayer } from '../../../src/sandbox/images/layer.ts';
import { pushImage } from '../../../src/sandbox/images/push.ts';
import { filesLayer } from '../../../src/sandbox/images/recipes.ts';
import { BASE_IMAGES } from '../../../src/sandbox/images/catalog.ts';
import { describe, eventually, expect, IMAGES, REGISTRY, sandbox, test, type Namespace } from '../../support/index.ts';
import { conditionOf, release, untilSays } from '../../support/serving.ts';

const listen = (where: string) => `require('http').createServer((_, response) => response.end('up')).listen(${where});`;
const later = (seconds: number, code: string) => `setTimeout(() => { ${code} }, ${seconds * 1000});`;

function running(image: string, program: string, deploy: object = {}) {
  return { image, deploy: { command: ['node', '-e', program], ...deploy } };
}

/** Node's image with `cat` deleted, which a distroless image lacks too. */
async function imageWithoutCat(ns: Namespace): Promise<string> {
  const image = `${REGISTRY}/${ns.name}/no-cat:1`;
  const { layers, config } = BASE_IMAGES.node;
  const all = [...layers, filesLayer('no-cat', { 'usr/bin/.wh.cat': '' })];
  await pushImage(sandbox, image, await Promise.all(all.map((layer) => ensureLayer(layer))), config);
  return image;
}

/** The stall, and how many seconds the container had run by then. */
async function stall(ns: Namespace, spec: object) {
  await ns.applyFunction('hello', spec);
  const { startedAt } = await eventually(async () => {
    const [pod] = await ns.list('Pod', 'funcflow.dev/role=function');
    expect(pod?.status.containerStatuses[0].state.running).toBeDefined();
    return pod?.status.containerStatuses[0].state.running;
  });
  const { reason, message } = conditionOf(await ns.waitForPhase('hello', 'Failed'), 'Stalled');
  return { reason, message, seconds: (Date.now() - Date.parse(startedAt)) / 1000 };
}

test.concurrent('a built server on localhost stalls within seconds, and its fix is released', async ({ ns }) => {
  const on = (host: string) => ({ source: { inline: { 'server.js': listen(`process.env.PORT, '${host}'`) } } });
  const { reason, message, seconds } = await stall(ns, on('localhost'));
  expect([reason, message]).toEqual(['LoopbackOnly', expect.stringMatching(/loopback only.*listen on 0\.0\.0\.0/)]);
  expect(seconds).toBeLessThan(15);
  await release(ns, on('0.0.0.0'));
  await untilSays(ns, 'up');
});

describe.each([
  ['with cat', () => IMAGES.node],
  ['with no cat', imageWithoutCat],
])('an image %s', (_, imageFor) => {
  test.concurrent('stalls on loopback', async ({ ns }) => {
    const { reason, seconds } = await stall(ns, running(await imageFor(ns), listen(`8080, '127.0.0.1'`)));
    expect(reason).toBe('LoopbackOnly');
    expect(seconds).toBeLessThan(15);
  });

  test.concurrent('stalls on another port, and deploy.port mends it', async ({ ns }) => {
    const image = await imageFor(ns);
    const { reason, message, seconds } = await stall(ns, running(image, listen('3000')));
    expect([reason, message]).toEqual(['WrongPort', expect.stringMatching(/\$PORT, or set deploy.port to 3000/)]);
    expect(message).not.toContain('loopback');
    expect(seconds).toBeLessThan(30);
    await release(ns, running(image, listen('3000'), { port: 3000 }));
    await untilSays(ns, 'up');
  });

  test.concurrent('is told of both faults at once', async ({ ns }) => {
    const { message } = await stall(ns, running(await imageFor(ns), listen(`5000, '127.0.0.1'`)));
    expect(message).toMatch(/deploy.port to 5000.*0\.0\.0\.0/);
  });

  test.concurrent('may start slowly behind its debugger and metrics ports', async ({ ns }) => {
    const program = listen(`9229, '127.0.0.1'`) + listen('9464') + listen('0') + later(14, listen('8080'));
    await release(ns, running(await imageFor(ns), program));
    await untilSays(ns, 'up');
  });
});

test.concurrent('a startup probe lets a server open another port first', async ({ ns }) => {
  const probes = { startup: { tcpSocket: {}, periodSeconds: 1, failureThreshold: 60 } };
  await release(ns, running(IMAGES.node, listen('3000') + later(14, listen('8080')), { probes }));
  await untilSays(ns, 'up');
});

test.concurrent('where exec is refused, the timeout decides', async ({ ns, onTestFinished }) => {
  const metadata = { name: `no-exec-${ns.name}` };
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns.name } },
    resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CONNECT'], resources: ['pods/exec'] }],
  };
  const policy = {
    ValidatingAdmissionPolicy: { matchConstraints, validations: [{ expression: 'false', reason: 'Forbidden' }] },
    ValidatingAdmissionPolicyBinding: { policyName: metadata.name, validationActions: ['Deny'] },
  };
  for (const [kind, spec] of Object.entries(policy)) {
    await ns.apply({ apiVersion, kind, metadata, spec });
    onTestFinished(async () => void (await ns.delete(kind, metadata.name)));
  }
  const { reason, message } = await stall(ns, running(IMAGES.node, listen(`8080, '127.0.0.1'`), { timeout: '15s' }));
  expect([reason, message]).toEqual(['NotReady', expect.stringContaining('within deploy.timeout')]);
});

test.concurrent("a server on a debugger's usual port is told so at deploy.timeout", async ({ ns }) => {
  const { reason, message } = await stall(ns, running(IMAGES.node, listen('5005'), { timeout: '15s' }));
  expect([reason, message]).toEqual(['WrongPort', expect.stringMatching(/deploy.timeout.*deploy.port to 5005/)]);
});
