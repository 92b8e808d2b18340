import { describe, expect, test } from 'vitest';
import { openApiSchema } from '../../../deploy/generators/definitions.ts';
import { functionSchema } from '../../../crds/function.ts';
import { invocationSchema } from '../../../crds/invocation.ts';
import { readManifests } from '../../../src/cli/commands/manifestwork.ts';
import { wrap } from '../../../src/cli/manifest-work.ts';

const fn = '{apiVersion: funcflow.dev/v1alpha1, kind: Function, metadata: {name: hello}, spec: {image: hello}}';
const call =
  '{apiVersion: funcflow.dev/v1alpha1, kind: Invocation, metadata: {name: hi}, spec: {function: hello, ttl: 1h}}';
const space = '{apiVersion: v1, kind: Namespace, metadata: {name: team}}';

function run(documents: string[], options: object = { cluster: 'edge' }): { work: any; warnings: string[] } {
  const manifests = readManifests('in.yaml', Buffer.from(documents.join('\n---\n')));
  return wrap(manifests, { targetNamespace: 'team', maxConcurrency: 1, progressDeadline: '30m', ...options });
}

const conditionsOf = (config: any) => config.conditionRules.map((rule: any) => rule.condition);

describe('manifestwork', () => {
  test("makes a ManifestWork in the cluster's namespace, with rules for our kinds only", () => {
    const { work } = run([space, fn, call]);
    expect(work).toMatchObject({ kind: 'ManifestWork', metadata: { name: 'hello', namespace: 'edge' } });
    expect(work.spec.workload.manifests.map((item: any) => item.metadata.namespace)).toEqual([
      undefined,
      'team',
      'team',
    ]);
    expect(work.spec.manifestConfigs.map((config: any) => config.resourceIdentifier)).toEqual([
      { group: 'funcflow.dev', resource: 'functions', namespace: 'team', name: 'hello' },
      { group: 'funcflow.dev', resource: 'invocations', namespace: 'team', name: 'hi' },
    ]);
  });

  test('asks only for scalars that the schemas have', () => {
    const configs = run([fn, call]).work.spec.manifestConfigs;
    for (const [index, schema] of [functionSchema, invocationSchema].entries()) {
      for (const { path } of configs[index].feedbackRules[0].jsonPaths) {
        const steps = path
          .replace(/\[.*\]/, '')
          .split('.')
          .slice(1);
        const field = steps.reduce(
          (node: any, key: string) => (node.items ?? node).properties[key],
          openApiSchema(schema),
        );
        expect(field.type, path).toMatch(/^(string|integer)$/);
      }
    }
  });

  test('lets the Function alone decide Degraded, and never sets Complete', () => {
    expect(run([fn, call]).work.spec.manifestConfigs.map(conditionsOf)).toEqual([
      ['Ready', 'Progressing', 'Degraded'],
      ['Ready', 'Progressing'],
    ]);
    expect(conditionsOf(run([call]).work.spec.manifestConfigs[0])).toContain('Degraded');
  });

  test('keeps an Invocation for ever, so that the agent does not run it again', () => {
    const { work, warnings } = run([call]);
    expect(work.spec.workload.manifests[0].spec.ttl).toBe('0s');
    expect(warnings).toEqual([expect.stringContaining('ttl')]);
  });

  test('rolls out to a Placement one cluster at a time, with no failure allowed', () => {
    const { work } = run([fn], { placement: 'edge', namespace: 'fleet' });
    expect(work).toMatchObject({ kind: 'ManifestWorkReplicaSet', metadata: { namespace: 'fleet' } });
    expect(work.spec.manifestWorkTemplate).toEqual(run([fn]).work.spec);
    expect(work.spec.placementRefs).toMatchObject([
      { name: 'edge', rolloutStrategy: { type: 'Progressive', progressive: { maxConcurrency: 1, maxFailures: 0 } } },
    ]);
  });

  test('reads values as kubectl does', () => {
    const text =
      'apiVersion: v1\nkind: X\nmetadata: {name: a}\nspec:\n  mode: 0644\n  day: 2026-01-05\n  at: 12:30\n  up: yes';
    expect(readManifests('f', Buffer.from(text))[0]?.spec).toEqual({
      mode: 420,
      day: '2026-01-05',
      at: '12:30',
      up: true,
    });
  });

  test.each([
    [[fn], {}, /--cluster NAME or --placement NAME/],
    [[space], undefined, /no Function or Invocation/],
    [[fn, fn], undefined, /Function team\/hello appears twice/],
    [[fn, '{kind: Invocation, metadata: {generateName: a-}}'], undefined, /document 2 needs/],
    [['a: [b'], undefined, /^in.yaml: .* at line \d[^\n]*$/],
  ])('refuses %j', (documents, options, message) => expect(() => run(documents, options)).toThrow(message));
});
