import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { deploy } from '../../../crds/deploy.ts';
import { build } from '../../../crds/source.ts';
import { builderJob } from '../../../lib/build/builder/job.ts';
import { buildahFlags } from '../../../lib/build/dockerfile-image.ts';
import { planBuild } from '../../../lib/build/plan.ts';
import { Projects } from '../../../lib/build/projects.ts';
import { Cluster } from '../../../lib/kube/cluster.ts';
import { Informer } from '../../../lib/kube/informer.ts';
import { Inputs } from '../../../lib/kube/inputs.ts';
import { Sources } from '../../../lib/source/sources.ts';
import { Waits } from '../../../lib/support/waits.ts';
import { settingsWith, tempFolder } from '../../support/mocks.ts';

const NODE = { 'server.js': '', 'package.json': '{"dependencies":{"a":"1"},"scripts":{"build":"true"}}' };
const DOCKERFILE = { Dockerfile: 'FROM scratch' };
const dockerConfig = (host: string, password: string) => JSON.stringify({ auths: { [host]: { password } } });

/** The real plan and Job. The API server and the registry are stand-ins. */
async function jobFor(namespace: string, inline: object, buildFields: object = {}) {
  const registryAuthFile = join(tempFolder(), 'config.json');
  writeFileSync(registryAuthFile, dockerConfig('registry.test', 'operator-password'));
  const proxy = { https: 'http://user:operator-password@proxy.test:3128' };
  const secret = {
    metadata: { namespace, name: 'any' },
    data: { '.dockerconfigjson': btoa(dockerConfig('other.test', 'tenant-password')) },
  };
  const cluster = new Cluster({ get: async () => secret } as never, []);
  const inputs = new Inputs(cluster);
  const settings = settingsWith({ registryAuthFile, proxy });
  const services: any = {
    cluster,
    inputs,
    settings,
    projects: new Projects(new Sources(undefined as never, inputs), undefined as never, settings.images, new Waits()),
    registry: { pinBase: async (_: unknown, image: string) => image, open: (_: unknown, name: unknown) => ({ name }) },
  };
  const spec = { source: { inline }, build: build.parse(buildFields), deploy: deploy.parse({}) };
  const fn = { metadata: { namespace, name: 'app', uid: 'uid' }, spec };
  const order: any = { fn, signal: new AbortController().signal };
  const plan = await planBuild(services, order);
  const job: any = builderJob(services, order.fn, plan, plan.builder);
  return { plan, job, flags: buildahFlags(order, plan, true), pod: job.spec.template.spec };
}

const secretsOf = (pod: any) => pod.volumes.flatMap(({ secret }: any) => secret?.secretName ?? []);

describe('a build Job', () => {
  test.each([NODE, DOCKERFILE])("gets no token and none of the operator's credentials: %o", async (files) => {
    const { plan, job, flags, pod } = await jobFor('ours', files);
    expect(plan.keychain.loginFor(plan.repository.name)?.login.password).toBe('operator-password');
    expect(JSON.stringify(job)).toContain('proxy.test:3128');
    expect(JSON.stringify([job, flags])).not.toMatch(/operator-password|--cache-to/);
    expect([pod.automountServiceAccountToken, pod.imagePullSecrets, secretsOf(pod)]).toEqual([false, undefined, []]);
  });

  test("mounts the tenant's registry Secret for a Dockerfile only", async () => {
    const fields = { secretRef: { name: 'push' } };
    expect(secretsOf((await jobFor('ours', NODE, fields)).pod)).toEqual([]);
    expect(secretsOf((await jobFor('ours', DOCKERFILE, fields)).pod)).toEqual(['push']);
  });

  test('keeps its cache in the registry only with a credential for that one', async () => {
    const flagsFor = async (repository?: string) =>
      (await jobFor('ours', DOCKERFILE, { secretRef: { name: 'push' }, repository })).flags;
    expect(await flagsFor()).toEqual([]);
    expect(await flagsFor('other.test/app')).toContain('--cache-to=other.test/app/cache');
  });

  test("keeps a Secret out of a Dockerfile's build arguments", async () => {
    const env = [
      { name: 'PLAIN', value: '1' },
      { name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'values', key: 'token' } } },
    ];
    const { flags, pod } = await jobFor('ours', DOCKERFILE, { env });
    expect(flags.filter((word: string) => word.startsWith('--build-arg'))).toEqual(['--build-arg=PLAIN']);
    expect(pod.containers[0].env).toContainEqual({ name: 'SECRET_VARIABLES', value: 'TOKEN' });
  });

  test('shares no cache key with the same source in another namespace', async () => {
    const tagsIn = async (namespace: string) =>
      Object.values((await jobFor(namespace, NODE, { repository: 'other.test/shared' })).plan.tags);
    const [ours, again, theirs] = [await tagsIn('ours'), await tagsIn('ours'), await tagsIn('theirs')];
    expect(again).toEqual(ours);
    expect(new Set([...ours, ...theirs]).size).toBe(6);
  });
});

test('the operator lists Secrets as metadata, and keeps no value of one that it reads', async () => {
  const metadata = {
    namespace: 'ours',
    name: 'git',
    uid: 'uid',
    resourceVersion: '2',
    annotations: { copy: 'hunter2' },
  };
  const stop = new AbortController();
  const call = vi.fn(async () => (stop.abort(), { metadata: { resourceVersion: '1' }, items: [] }));
  const kube: any = { call, get: async () => ({ metadata, data: { password: btoa('hunter2') } }) };
  const cluster = new Cluster(kube, []);
  await new Informer(kube, cluster.secrets).start(stop.signal, () => undefined);
  const headers = { accept: expect.stringContaining('as=PartialObjectMetadataList') };
  expect(call).toHaveBeenCalledWith('/api/v1/secrets', expect.objectContaining({ headers }));

  await new Inputs(cluster).fingerprints('ours', ['Secret/git'], true);
  expect(cluster.secrets.all()).toEqual([{ metadata: { ...metadata, annotations: undefined } }]);
});
