// No arm64 machine runs here. A Node object with that label, and a base that claims to be for it, stand in.
import { answer, released, server } from '../../support/building/index.ts';
import { crane, expect, IMAGES, REGISTRY, test } from '../../support/index.ts';

test('with nodes of two architectures, an image with no native code is an index of both', async ({
  ns,
  onTestFinished,
}) => {
  const labels = { 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'arm64' };
  await ns.apply({ kind: 'Node', metadata: { name: 'arm', labels }, spec: { unschedulable: true } });
  onTestFinished(() => ns.delete('Node', 'arm'));
  const base = `${REGISTRY}/${ns.name}/base`;
  await crane('copy', IMAGES.node, `${base}:amd`);
  await crane('mutate', `${base}:amd`, '--set-platform=linux/arm64', '--env=MARK=arm', `--tag=${base}:arm`);
  await crane('index', 'append', '-m', `${base}:amd`, '-m', `${base}:arm`, '-t', `${base}:both`);
  const release = async (name: string, manifest: object, baseImage = `${base}:both`) => {
    const inline = { ...server("'hi'"), 'package.json': JSON.stringify(manifest) };
    await ns.applyFunction(name, { source: { inline }, build: { baseImage } });
    const { image, selector } = (await released(ns, name)).status;
    expect(await answer(ns, name)).toBe('hi');
    const { manifests } = JSON.parse(await crane('manifest', image));
    const [pod] = await ns.list('Pod', selector);
    return {
      image,
      platforms: manifests?.map(({ platform }: any) => platform.architecture),
      selector: pod.spec.nodeSelector,
    };
  };

  const portable = await release('portable', { dependencies: { ms: '2.1.3' } });
  expect(portable).toMatchObject({ platforms: ['amd64', 'arm64'], selector: undefined });
  const { config } = JSON.parse(await crane('config', '--platform=linux/arm64', portable.image));
  expect(config).toMatchObject({ Env: expect.arrayContaining(['MARK=arm']), Entrypoint: ['/app/.funcflow/start'] });

  const single = { platforms: undefined, selector: { 'kubernetes.io/arch': 'amd64' } };
  expect(await release('native', { scripts: { build: 'cp /bin/true tool' } })).toMatchObject(single);
  expect(await release('one-base', {}, `${base}:amd`)).toMatchObject(single);
});
