import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readFuncYaml } from '../../lib/source/func-yaml.ts';
import { deploy } from '../../crds/deploy.ts';

const read = (text: string) => readFuncYaml(Buffer.from(text));
const seeded = { seed: 20_260_301, numRuns: 300 };

const sectioned = `specVersion: 0.36.0
name: greeter
runtime: node
created: 2026-01-05T10:00:00Z
invoke: cloudevent
build:
  baseImage: registry.example.com/node:24
  buildEnvs:
    - {name: NODE_ENV, value: production}
run:
  envs:
    - {name: GREETING, value: hi}
    - {name: TOKEN, value: '{{ secret:api:token }}'}
    - {name: MODE, value: '{{configMap:settings:mode.txt}}'}
    - value: '{{ secret:api }}'
    - value: '{{ configMap:settings }}'
  volumes:
    - {secret: api, path: /etc/api}
    - {configMap: settings, path: /etc/settings}
    - {emptyDir: {}, path: /scratch}
    - {persistentVolumeClaim: {claimName: data, readOnly: true}, path: /data}
deploy:
  serviceAccountName: greeter
  labels:
    - {key: team, value: red}
  annotations:
    owner: ada
  healthEndpoints: {liveness: /live, readiness: /ready}
  options:
    scale: {min: 2, max: 5}
    resources:
      requests: {cpu: 100m}
      limits: {memory: 256Mi}
`;

describe('func.yaml', () => {
  test('gives every honoured field in the terms of spec.deploy', () => {
    const func = read(sectioned);
    expect(func).toEqual({
      name: 'greeter',
      runtime: 'node',
      format: 'cloudevent',
      baseImage: 'registry.example.com/node:24',
      buildEnv: [{ name: 'NODE_ENV', value: 'production' }],
      autoscale: { min: 2, max: 5 },
      origin: {},
      ignored: [],
      settings: {
        env: [
          { name: 'GREETING', value: 'hi' },
          { name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'api', key: 'token' } } },
          { name: 'MODE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'mode.txt' } } },
        ],
        envFrom: [{ secretRef: { name: 'api' } }, { configMapRef: { name: 'settings' } }],
        volumes: [
          { mountPath: '/etc/api', secret: { secretName: 'api' } },
          { mountPath: '/etc/settings', configMap: { name: 'settings' } },
          { mountPath: '/scratch', emptyDir: {} },
          { mountPath: '/data', persistentVolumeClaim: { claimName: 'data', readOnly: true } },
        ],
        resources: { requests: { cpu: '100m' }, limits: { memory: '256Mi' } },
        probes: { readiness: { httpGet: { path: '/ready' } }, liveness: { httpGet: { path: '/live' } } },
        serviceAccountName: 'greeter',
        labels: { team: 'red' },
        annotations: { owner: 'ada' },
      },
    });
    expect(deploy.parse(func.settings)).toMatchObject(func.settings);
  });

  test('reads the flat layout, whose empty fields are not reported', () => {
    const flat = `version: 0.23.0\nname: old\nimage: ""\nbuild: local\ngit: {}\nbuildpacks: []\ninvocation: {format: http}
envs: [{name: A, value: b}]\nlabels: [{key: team, value: red}]\noptions: {scale: {min: 3}}`;
    expect(read(flat)).toMatchObject({
      format: 'http',
      replicas: 3,
      settings: { env: [{ name: 'A', value: 'b' }], labels: { team: 'red' } },
      ignored: [],
    });
  });

  test.each(['1.10', '007', 'yes', 'true', '0x1F', '1e3', '2026-01-05'])('takes an unquoted %s as typed', (value) => {
    expect(read(`run:\n  envs:\n    - name: A\n      value: ${value}`).settings.env).toEqual([{ name: 'A', value }]);
  });

  test('reads a BOM and CRLF as a clean file', () => {
    expect(read(`\uFEFF${sectioned.replaceAll('\n', '\r\n')}`)).toEqual(read(sectioned));
  });

  test("names what it does not honour, and never reads the machine's environment", () => {
    const func = read(`colour: blue
build: {builder: pack, volumes: [{hostPath: /home, path: /x}], buildEnvs: [{value: '{{ secret:all }}'}]}
run: {envs: [{name: P, value: '{{ env:PATH }}'}, {name: A, value: b, typo: 1}]}
deploy: {options: {scale: {metric: rps, target: 5}, resources: {limits: {concurrency: 4}}}}`);
    expect(func.settings).toEqual({ env: [{ name: 'A', value: 'b' }] });
    expect(func.ignored).toEqual([
      'colour',
      'build.builder',
      'build.volumes',
      'build.buildEnvs[0]',
      'run.envs[0]',
      'run.envs[1].typo',
      'deploy.options.scale.metric',
      'deploy.options.scale.target',
      'deploy.options.resources.limits.concurrency',
    ]);
  });

  test.each([
    ['{min: 0}', {}],
    ['{min: 2, max: 0}', { replicas: 2 }],
    ['{min: 2, max: 2}', { replicas: 2 }],
    ['{min: 0, max: 4}', { autoscale: { min: 0, max: 4 } }],
    ['{max: 4, target: 7.5}', { autoscale: { max: 4, concurrency: 8 } }],
    ['{min: 1, target: 5}', { autoscale: { min: 1, max: 10, concurrency: 5 } }],
  ])('reads the scale %s', (scale, expected) => {
    const { replicas, autoscale } = read(`deploy: {options: {scale: ${scale}}}`);
    expect({ replicas, autoscale }).toEqual(expected);
  });

  const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');

  test.each([
    ['an open quote', 'name: a\nruntime: "hunter2', /line 2 lacks a closing quote/],
    ['a tab', 'run:\n\tenvs: hunter2', /line 2 is indented with a tab/],
    ['over 1,000 aliases', `a:\n${'- &a x\n- *a\n'.repeat(1001)}`, /line 2003 has too many aliases/],
    ['a repeated key', 'name: a\nname: hunter2', /line 2 repeats a key/],
    ["Oracle Fn's format", 'schema_version: 20180708\nentrypoint: hunter2', /schema_version belongs to Oracle Fn/],
    ['a list at the top', '- hunter2', /func.yaml must be a mapping/],
    ['two documents', 'name: a\n---\nname: b', /several YAML documents/],
    ['text for a list', 'run: {volumes: hunter2}', /run.volumes must be a list/],
    ['an unquoted template', 'envs:\n- name: A\n  value: {{ secret:hunter2:k }}', /envs\[0\].value must be text; put/],
    ['a keyless template', "envs: [{name: A, value: '{{ secret:hunter2 }}'}]", /envs\[0\] has a template/],
    ['a volume without a source', 'volumes: [{path: /hunter2}]', /volumes\[0\] needs exactly one source/],
    ['a bad quantity', 'options: {resources: {limits: {memory: hunter2}}}', /limits.memory is not a Kubernetes/],
    ['crossed bounds', 'options: {scale: {min: 3, max: 2}}', /scale.min is above the maximum/],
    ['an unknown format', 'invoke: hunter2', /invoke is not a known format/],
    ['a huge file', `name: ${'hunter2'.repeat(40_000)}`, /over 256 KiB/],
    ['deep nesting', `a: ${'['.repeat(100)}${']'.repeat(100)}`, /nested too deeply/],
    ['nesting beyond the stack', `a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /nested too deeply/],
    ['an alias bomb', `a0: &a0 [x]\n${bomb}`, /too many aliases/],
  ])('refuses %s in one line that quotes no value', (_, text, message) => {
    expect(() => read(text)).toThrow(message);
    expect(() => read(text)).not.toThrow(/hunter2|\n/);
  });

  test('keeps any variable that is not a template', async () => {
    const values = fc.string({ unit: 'grapheme' }).filter((value) => !value.startsWith('{{'));
    const envs = fc.array(fc.record({ name: fc.stringMatching(/^[A-Z_]{1,9}$/), value: values }), { minLength: 1 });
    await fc.assert(
      fc.property(envs, (env) => void expect(read(stringify({ run: { envs: env } })).settings.env).toEqual(env)),
      seeded,
    );
  });

  test('answers any damage with valid settings or a one-line message', async () => {
    const noise = fc.string({ unit: fc.constantFrom(...' \n\t:-[]{}&*!|>\'"#?,%a1'), maxLength: 6 });
    await fc.assert(
      fc.property(fc.nat(sectioned.length), fc.nat(30), noise, (at, cut, insert) => {
        let func;
        try {
          func = read(sectioned.slice(0, at) + insert + sectioned.slice(at + cut));
        } catch (error) {
          return void expect((error as Error).message).toMatch(/^func\.yaml[^\n]+; [^\n]+$/);
        }
        expect(deploy.safeParse({ ...func.settings, autoscale: func.autoscale }).error).toBeUndefined();
      }),
      { ...seeded, numRuns: 600 },
    );
  });
});
