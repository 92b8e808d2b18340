import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { functionSchema } from '../../../crds/function.ts';
import { convert } from '../../../src/cli/import/convert.ts';

function run(text: string, { environment = {}, folder = '.', ...options }: Record<string, any> = {}) {
  const imported = convert({ name: 'in.yml', bytes: Buffer.from(text), folder, environment }, options);
  for (const { spec } of imported.functions) expect(functionSchema.parse({ spec }).spec).toMatchObject(spec);
  return imported;
}

describe('import of a func.yaml', () => {
  const func = 'name: hello\nruntime: go\nregistry: r.example.com/team\nrun: {envs: [{name: A, value: 1.10}]}\n';

  test('with a repository, leaves the settings in the file', () => {
    const { functions, notes } = run(
      `${func}build: {builder: s2i, git: {url: 'https://g.example.com/f#dev', contextDir: go}}`,
    );
    expect(functions[0]?.spec).toEqual({
      source: { git: { url: 'https://g.example.com/f', revision: 'dev', path: 'go' } },
    });
    expect(notes).toContain('hello: build.builder is not carried over');
  });

  test('without one, runs the built image with those settings', () => {
    expect(run(func, { namespace: 'team' }).functions).toMatchObject([
      {
        metadata: { name: 'hello', namespace: 'team' },
        spec: { image: 'r.example.com/team/hello:latest', deploy: { env: [{ name: 'A', value: '1.10' }] } },
      },
    ]);
  });

  test.for(['rust', 'quarkus', 'springboot'])('leaves the runtime %s to be detected', (runtime) => {
    const { functions, notes } = run(`name: a\nruntime: ${runtime}`, { git: 'https://g.example.com/a' });
    expect([functions[0]?.spec.build, notes]).toEqual([undefined, []]);
  });

  test('builds a runtime that is not built in from a Dockerfile', () => {
    const { functions, notes } = run('name: a\nruntime: ruby', { git: 'https://g.example.com/a' });
    expect(functions[0]?.spec.build).toEqual({ runtime: 'dockerfile' });
    expect(notes).toEqual([expect.stringContaining('add a Dockerfile')]);
  });
});

describe('import from OpenFaaS', () => {
  const stack = `version: 1.0
provider: {name: openfaas, gateway: 'http://127.0.0.1:8080'}
functions:
  Resize_Image:
    image: \${REGISTRY:-docker.io/team}/resize:\${TAG}
    fprocess: convert - -resize 50% fd:1
    environment: {write_debug: true, mode: 007}
    secrets: [api-key, database]
    constraints: [disk=ssd, node.platform.os == linux]
    limits: {memory: 40Mi}
    readonly_root_filesystem: true
    build_args: {A: b}
    labels: {team: red, com.openfaas.scale.min: 2, com.openfaas.scale.max: 6, com.openfaas.scale.zero: true}
    annotations: {topic: cron-function, schedule: '*/5 * * * *', com.openfaas.ready.http.path: /_/ready}
`;

  test('carries over a stack, and lists what it could not', () => {
    const { functions, notes } = run(stack, { environment: { TAG: '3' } });
    expect(functions[0]?.metadata).toEqual({ name: 'resize-image' });
    expect(functions[0]?.spec).toEqual({
      image: 'docker.io/team/resize:3',
      schedules: [{ name: 'cron', cron: '*/5 * * * *', data: '' }],
      deploy: {
        autoscale: { min: 2, max: 6 },
        env: [
          { name: 'write_debug', value: 'true' },
          { name: 'mode', value: '007' },
          { name: 'fprocess', value: 'convert - -resize 50% fd:1' },
        ],
        volumes: [
          {
            mountPath: '/var/openfaas/secrets',
            readOnly: true,
            projected: { sources: [{ secret: { name: 'api-key' } }, { secret: { name: 'database' } }] },
          },
        ],
        resources: { limits: { memory: '40Mi' } },
        probes: { readiness: { httpGet: { path: '/_/ready' } }, liveness: { httpGet: { path: '/_/health' } } },
        securityContext: { readOnlyRootFilesystem: true },
        nodeSelector: { disk: 'ssd' },
        labels: { team: 'red' },
      },
    });
    expect(notes).toEqual([
      expect.stringContaining('api-key, database'),
      expect.stringContaining('renamed to resize-image'),
      'functions.Resize_Image.constraints[1] is not carried over',
      'functions.Resize_Image.build_args is not carried over',
      'functions.Resize_Image.labels.com.openfaas.scale.zero is not carried over',
    ]);
  });

  test.for([
    ['exec_timeout: 5m, write_timeout: 310', '310s'],
    ['exec_timeout: 1m30s', '90s'],
    ['exec_timeout: 0s', undefined],
  ])('gives requests as long as the watchdog does: %s', ([variables, timeout]) => {
    const cron = "annotations: {topic: cron-function, schedule: '* * * * *'}";
    const { spec } = run(`functions: {a: {image: a, environment: {${variables}}, ${cron}}}`).functions[0];
    expect([spec.deploy?.drainTimeout, spec.schedules?.[0].timeout]).toEqual([timeout, timeout]);
  });

  test('names a variable that is not set', () => {
    expect(run(stack).notes[0]).toMatch(/TAG.* is not set/);
  });

  test('reads environment files beside the stack', async () => {
    const folder = await mkdtemp(join(tmpdir(), 'funcflow-import-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    await writeFile(join(folder, 'env.yml'), 'environment: {A: from-file}');
    const text = 'functions: {a: {image: a, environment: {A: inline}, environment_file: [env.yml]}}';
    expect(run(text, { folder }).functions[0]?.spec.deploy?.env).toEqual([{ name: 'A', value: 'from-file' }]);
  });

  test("reads resources and kubectl's lists, and leaves out other kinds", () => {
    const resource = (name: string) =>
      `{apiVersion: openfaas.com/v1, kind: Function, metadata: {name: ${name}, namespace: fn}, spec: {image: i, handler: cat}}`;
    const { functions, notes } = run(
      `${resource('a')}\n---\n{kind: List, items: [${resource('b')}]}\n---\n{kind: Secret, metadata: {name: s}}\n---\n`,
    );
    expect(functions.map(({ metadata }) => metadata)).toEqual(['a', 'b'].map((name) => ({ name, namespace: 'fn' })));
    expect(functions[0]?.spec.deploy?.env).toEqual([{ name: 'fprocess', value: 'cat' }]);
    expect(notes).toEqual(['Secret s is not an OpenFaaS Function and is left out']);
  });
});

test.each([
  ['', /is not a func.yaml/],
  ['name: a\nruntime: go', /pass --git URL/],
  ['functions: {a: {lang: go}}', /functions.a.image is missing/],
  ['functions: {a_b: {image: i}, a-b: {image: i}}', /two Functions the name a-b/],
  ['functions: {}', /holds no OpenFaaS function/],
])('import refuses %j', (text, message) => expect(() => run(text)).toThrow(message));
