// These run against a stand-in CRD and controller, not against Knative. docs/serving.md says what ran on the real one.
import { afterAll, beforeAll } from 'vitest';
import { kinds } from '../../../lib/kube/kinds.ts';
import { describe, eventually, expect, test } from '../../support/index.ts';
import { KnativeStandIn } from '../../support/knative-stand-in.ts';
import { startLoad } from '../../support/load.ts';
import { conditionOf, release, saying, untilSays } from '../../support/serving.ts';
import { installStandIn, removeStandIn } from '../../support/stand-in-crd.ts';

const gated = (text: string, deploy: object = {}) =>
  saying(text, { target: 'knative', ...deploy }, { invoke: { expect: { bodyContains: 'good' } } });

describe('without Knative', () => {
  test('the target stalls with that cause', async ({ ns }) => {
    const stalled = conditionOf(await release(ns, gated('good'), 'Failed'), 'Stalled');
    expect(stalled).toMatchObject({ status: 'True', reason: 'KindMissing' });
    expect(stalled.message).toContain('install Knative Serving');
  });

  test('a name too long for its revisions is refused', async ({ ns }) => {
    await expect(ns.applyFunction('n'.repeat(51), gated('good'))).rejects.toThrow('at most 50 characters');
  });
});

describe('with a stand-in for Knative', () => {
  beforeAll(() => installStandIn(kinds.knativeService));
  afterAll(() => removeStandIn(kinds.knativeService));

  test.concurrent('a revision gets traffic only once it is verified, and can be rolled back', async ({ ns }) => {
    await using knative = new KnativeStandIn(ns);
    await release(ns, gated('good 1', { autoscale: { max: 5, concurrency: 20 } }));
    const [first] = await knative.services();
    expect(first?.spec.template.metadata.annotations).toEqual({
      'autoscaling.knative.dev/max-scale': '5',
      'autoscaling.knative.dev/target': '20',
    });
    expect(await ns.list('HorizontalPodAutoscaler')).toEqual([]);

    await using load = await startLoad(ns, 'hello');
    expect(conditionOf(await release(ns, gated('bad'), 'Failed'), 'Stalled').reason).toBe('InvokeFailed');
    expect((await knative.services())[0]?.spec).toEqual(first?.spec);
    await release(ns, gated('good 2'));
    // Knative's own proxy moves kept-alive connections, and the stand-in has none.
    await load.untilAnswer('good 2', ['fresh']);
    await ns.signal('hello', 'rollback');
    await ns.waitForPhase('hello', 'RolledBack');
    await load.untilAnswer('good 1', ['fresh']);
    expect((await load.stop()).answers.fresh).toEqual(['good 1', 'good 2']);
  });

  test.concurrent('the target switches both ways, and zero pods on Knative is Ready', async ({ ns }) => {
    await using knative = new KnativeStandIn(ns);
    await release(ns, gated('good 1', { target: 'deployment' }));
    await release(ns, gated('good 2'));
    await untilSays(ns, 'good 2');
    const revision = (await knative.services())[0]?.spec.template.metadata.name;
    await eventually(async () => expect(await ns.list('Deployment')).toMatchObject([{ metadata: { name: revision } }]));

    await ns.patch('Deployment', revision, { spec: { replicas: 0 } });
    const idle = await ns.waitFor('hello', ({ status }) => status.replicas === 0);
    expect(conditionOf(idle, 'Ready')).toMatchObject({ status: 'True', reason: 'ScaledToZero' });

    await release(ns, gated('good 3', { target: 'deployment' }));
    await untilSays(ns, 'good 3');
    expect(await knative.services()).toEqual([]);
  });
});
