import { answer, BUILD_ONLY, buildLog, released, server, stalled } from '../support/building/index.ts';
import { describe, eventually, expect, Repo, test } from '../support/index.ts';

const FUNC_YAML = `\uFEFFspecVersion: 0.36.0
runtime: node
build:
  builder: pack
run:
  envs:
    - { name: VERSION, value: 1.10 }
    - { name: DEBUG, value: true }
    - { name: WINNER, value: file }
    - { name: TOKEN, value: '{{ secret:api:token }}' }
deploy:
  labels: [{ key: team, value: blue }]
  healthEndpoints: { readiness: /up }
  options: { resources: { limits: { memory: 200Mi, concurrency: 5 } } }
`.replaceAll('\n', '\r\n');

describe.concurrent('sources', () => {
  test('func.yaml is honoured with a BOM, CRLF and unquoted values, and the spec wins over it', async ({ ns }) => {
    const body = "['VERSION', 'DEBUG', 'WINNER', 'TOKEN'].map((name) => process.env[name]).join()";
    const repo = await Repo.create({ ...server(body), 'func.yaml': FUNC_YAML });
    await ns.applySecret('api', { token: 'hush' });
    const deploy = { env: [{ name: 'WINNER', value: 'spec' }] };
    await ns.applyFunction('knative', { source: { git: { url: repo.url } }, deploy });
    await released(ns, 'knative');

    expect(await answer(ns, 'knative')).toBe('1.10,true,spec,hush');
    const [pod] = await ns.list('Pod', 'team=blue');
    expect(pod!.spec.containers[0]).toMatchObject({
      readinessProbe: { httpGet: { path: '/up' } },
      resources: { limits: { memory: '200Mi' } },
    });
    await eventually(async () => {
      const event = (await ns.list('Event')).find(({ reason }) => reason === 'FieldIgnored');
      expect(event?.message).toContain('deploy.options.resources.limits.concurrency');
    });
  });

  test('a bare inline handler is served with no package.json', async ({ ns }) => {
    const inline = {
      'index.js': "module.exports = () => require('./lib/word');",
      'lib/word.js': "module.exports = 'hi'",
    };
    await ns.applyFunction('bare', { source: { inline } });
    await released(ns, 'bare');
    expect(await answer(ns, 'bare')).toBe('hi');
  });

  test.for([
    ['UnknownRuntime', { 'main.rb': '' }, undefined, /no package.json.*add one, or check source.git.path/],
    ['RevisionNotFound', server('1'), 'gone', /no branch, tag or commit "gone"; set source.git.revision/],
    ['InvalidFuncYaml', { ...server('1'), 'func.yaml': 'run: [' }, undefined, /func\.yaml.*;/s],
  ] as const)('%s stalls at the first attempt, with the cause and the mend', async (row, { ns }) => {
    const [reason, files, revision, message] = row;
    const repo = await Repo.create(files);
    await ns.applyFunction('broken', { source: { git: { url: repo.url, revision } } });
    expect(await stalled(ns, 'broken')).toMatchObject({
      status: 'True',
      reason,
      message: expect.stringMatching(message),
      attempts: 1,
    });
    expect(await buildLog(ns, 'broken', 1)).toBeUndefined();
  });

  test('a name that a Service cannot have is refused with the rule, and the longest one works', async ({ ns }) => {
    const spec = { source: { inline: { ...server('1'), 'package.json': '{"scripts":{"build":"true"}}' } } };
    for (const name of ['with.dot', '1digit', 'x'.repeat(64)]) {
      await expect(ns.applyFunction(name, spec)).rejects.toThrow(/letter/);
    }
    const accepts = (length: number) =>
      ns.applyFunction('x'.repeat(length), { ...spec, suspend: true, ...BUILD_ONLY }).then(Boolean, () => false);
    let length = 63;
    while (length > 1 && !(await accepts(length))) length--;
    await ns.applyFunction('x'.repeat(length), spec);
    await released(ns, 'x'.repeat(length));
    expect(await buildLog(ns, 'x'.repeat(length), 1)).toContain('> build');
  });
});
