// OpenShift and the meshes do not run here. An admission policy and a server give their documented answers.
import { answer, released, server, stalled } from '../../support/building/index.ts';
import { builderOf, untilCacheIsSaved } from '../../support/building/warm.ts';
import { crane, eventually, expect, IMAGES, REGISTRY, test } from '../../support/index.ts';
import { enforce } from '../../support/policies.ts';

const ASSIGNED = 1000680000;

test('where user ids are assigned, builders and pods take the assigned one', async ({ ns }) => {
  const annotations = { 'openshift.io/sa.scc.uid-range': `${ASSIGNED}/10000` };
  await ns.patch('Namespace', ns.name, { metadata: { annotations } });
  await enforce(ns, {
    operation: 'CREATE',
    resource: 'pods',
    allows: `object.spec.containers.all(c, !has(c.securityContext.runAsUser) || c.securityContext.runAsUser == ${ASSIGNED})`,
    message: 'unable to validate against any security context constraint',
  });
  // OpenShift itself fills these in.
  const deploy = { securityContext: { runAsUser: ASSIGNED, runAsGroup: 0 } };
  const release = async (number: number, ms: string) => {
    const manifest = JSON.stringify({ dependencies: { ms }, scripts: { build: 'id -u >built' } });
    const says = "require('ms/package.json').version + ' ' + require('fs').readFileSync('built')";
    await ns.applyFunction('app', { source: { inline: { ...server(says), 'package.json': manifest } }, deploy });
    const { status } = await released(ns, 'app', number);
    await eventually(async () => expect((await answer(ns, 'app')).trim()).toBe(`${ms} ${ASSIGNED}`));
    return status.image;
  };
  await release(1, '2.1.2');
  await untilCacheIsSaved(ns, 'app', 1);
  await ns.delete('Job', (await builderOf(ns, 'app')).metadata.name);
  const built = await release(2, '2.1.3');

  const image = `${REGISTRY}/${ns.name}/as-root:1`;
  await crane('mutate', built, '--user=root', `--tag=${image}`);
  await ns.applyFunction('prebuilt', { image });
  await released(ns, 'prebuilt');

  await ns.applyFunction('dockerfile', { source: { inline: { Dockerfile: `FROM ${IMAGES.node}` } } });
  expect(await stalled(ns, 'dockerfile')).toMatchObject({
    reason: 'BuildRefused',
    message: expect.stringContaining('security context constraint'),
  });
});

test('a gate whose connection a mesh cuts names the mesh and the fix', async ({ ns }) => {
  const cuts = "require('net').createServer((socket) => socket.resetAndDestroy()).listen(process.env.PORT)";
  const deploy = { annotations: { 'sidecar.istio.io/status': '{}' } };
  await ns.applyFunction('app', { source: { inline: { 'server.js': cuts } }, deploy, invoke: {} });
  expect((await stalled(ns, 'app')).message).toMatch(/in Istio.*port 8080.*PERMISSIVE/);
});
