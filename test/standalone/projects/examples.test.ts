import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { packagePath } from '../../../src/bootstrap/package.ts';
import { answer, buildLog, imageConfig, released } from '../../support/building/index.ts';
import { crane, describe, eventually, expect, IMAGES, Repo, test, type Namespace } from '../../support/index.ts';

/** Applies an example's own function.yaml, on a repository made from its folder. */
async function applyExample(ns: Namespace, runtime: string, more: object = {}) {
  const repo = await Repo.create({}, { from: `examples/${runtime}` });
  const { metadata, spec } = parse(readFileSync(packagePath(`examples/${runtime}/function.yaml`), 'utf8'));
  await ns.applyFunction(metadata.name, { ...spec, source: { git: { url: repo.url, interval: '1s' } }, ...more });
  return { repo, name: metadata.name as string };
}

async function expectGreeting(ns: Namespace, name: string): Promise<void> {
  await released(ns, name);
  expect(JSON.parse(await answer(ns, name, '/?name=Grace'))).toEqual({ message: 'Hello, Grace!' });
}

/** Changes the source, and nothing that decides the dependencies. */
function changeDefaultName(repo: Repo, file: string): Promise<string> {
  return repo.commit({ [file]: readFileSync(`${repo.dir}/${file}`, 'utf8').replace('world', 'again') });
}

describe.concurrent('the examples', { timeout: 600_000 }, () => {
  test.for([
    ['go', 'function.go'],
    ['typescript', 'src/index.ts'],
  ] as const)('%s serves, and its next compile has the same builder', async ([runtime, file], { ns }) => {
    const { repo, name } = await applyExample(ns, runtime);
    await expectGreeting(ns, name);

    const [{ metadata }] = await ns.list('Job');
    await changeDefaultName(repo, file);
    await eventually(async () => expect(await answer(ns, name)).toContain('Hello, again!'));
    expect(await ns.list('Job')).toMatchObject([{ metadata: { uid: metadata.uid } }]);
  });

  test.for([
    ['node', 'index.js'],
    ['python', 'function/__init__.py'],
  ] as const)('%s serves, and a change to its source runs no Job', async ([runtime, file], { ns }) => {
    const { repo, name } = await applyExample(ns, runtime);
    await expectGreeting(ns, name);
    expect(await buildLog(ns, name, 1)).toMatch(/added \d+ packages|Installed \d+ packages/);

    await changeDefaultName(repo, file);
    await released(ns, name, 2);
    expect(await buildLog(ns, name, 2)).toBeUndefined();
    await eventually(async () => expect(await answer(ns, name)).toContain('Hello, again!'));
  });

  test('a multi-stage Dockerfile with a RUN step builds in an unprivileged pod, and serves', async ({ ns }) => {
    // The baseline standard would also refuse buildah's seccomp profile, so the pod is checked directly.
    const { name } = await applyExample(ns, 'dockerfile', { build: { env: [{ name: 'BASE', value: IMAGES.node }] } });
    const { spec } = await eventually(async () => (await ns.list('Pod', 'funcflow.dev/role=build'))[0] ?? false, {
      timeout: 420_000,
    }).then((pod) => pod as Record<string, any>);
    const [{ securityContext }] = spec.containers;
    expect(securityContext).toMatchObject({ runAsNonRoot: true, runAsUser: 1000 });
    expect([securityContext.privileged, securityContext.capabilities?.add]).toEqual([undefined, undefined]);
    expect(spec.volumes.filter((volume: object) => !('emptyDir' in volume))).toEqual([]);

    await expectGreeting(ns, name);
    const { status } = await ns.get('Function', name);
    expect((await imageConfig(status.image)).config.User).toBe('65532:65532');
    expect(await crane('ls', `${status.image.split('@')[0]}/cache`)).not.toBe('');
  });
});
