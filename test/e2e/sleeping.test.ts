import { call, consistently, eventually, expect, test } from '../support/index.ts';
import { startLoad } from '../support/load.ts';
import { patient, routerPods, sleepAndWake, sleepy, untilAsleep, untilRouted } from '../support/routing.ts';
import { conditionOf, livePods, release, untilGone, untilSays } from '../support/serving.ts';

test.concurrent(
  'a sleeping function answers 200 requests at once, and shows them in its status and metrics',
  async ({ ns }) => {
    await release(ns, patient('hi', sleepy()));
    await untilRouted(ns, 'hi');
    await untilAsleep(ns);
    const asleep = await ns.waitFor('hello', (fn) => conditionOf(fn, 'Ready').reason === 'ScaledToZero');
    expect(asleep.status.message).toContain('asleep');
    expect(await ns.find('HorizontalPodAutoscaler', 'hello')).toBeUndefined();

    const answers = await Promise.all(Array.from({ length: 200 }, () => ns.call('hello', { timeout: 60_000 })));
    expect(new Set(answers.map(({ status, body }) => `${status} ${body}`))).toEqual(new Set(['200 hi']));
    const { status } = await ns.waitFor('hello', (fn) => fn.status.traffic?.[0].requests >= 200);
    expect(status.traffic[0]).toMatchObject({ release: 1, errors: 0 });
    expect(status.traffic[0].coldStarts).toBeGreaterThan(0);
    expect(await ns.funcflow('status', 'hello')).toMatch(/RELEASE +REQUESTS +ERRORS.*\n1 +20\d +0 /);
    const pages = await Promise.all((await routerPods()).map((pod) => call(`http://${pod.status.podIP}:8081/metrics`)));
    const counts = pages.map(
      ({ body }) => new RegExp(`^funcflow_requests_total.*"${ns.name}".* (\\d+)$`, 'm').exec(body)?.[1] ?? 0,
    );
    expect(Number(counts[0]) + Number(counts[1])).toBe(status.traffic[0].requests);

    expect(await sleepAndWake(ns, 3, 'hi')).toEqual([]);
  },
);

test.concurrent(
  'a release of a sleeping function is verified first, and a Host header reaches no other',
  async ({ ns }) => {
    await ns.applyFunction('other', patient('other', sleepy('1s')));
    await release(ns, patient('one', sleepy('1s')));
    await untilRouted(ns, 'one');
    await untilAsleep(ns);
    const broken = await release(
      ns,
      { ...patient('', sleepy('1s')), source: { inline: { 'server.js': 'process.exit(3)' } } },
      'Failed',
    );
    expect(conditionOf(broken, 'Stalled').reason).toBe('CrashLoop');
    const headers = { host: `other.${ns.name}.svc.cluster.local` };
    expect((await ns.call('hello', { headers, timeout: 60_000 })).body).toBe('one');
    await release(ns, patient('two', sleepy('1s')));
    expect((await ns.call('hello', { timeout: 60_000 })).body).toBe('two');
  },
);

test.concurrent('pods follow the open requests, and scaling down spares the one that is busy', async ({ ns }) => {
  await release(ns, patient('hi', { autoscale: { min: 1, max: 3, concurrency: 2, idleAfter: '3s' } }));
  await untilRouted(ns, 'hi');
  let isBusy = true;
  const burst = Promise.all(
    Array.from({ length: 6 }, async () => {
      while (isBusy) await ns.call('hello', { path: '/?wait=500', timeout: 60_000 });
    }),
  );
  const { status } = await ns.waitFor('hello', (fn) => fn.status.readyReplicas === 3);
  // Kubernetes by itself would remove the newest pods, whichever is busy.
  const long = ns.call('hello', { path: '/pod?wait=15000', timeout: 60_000 });
  isBusy = false;
  await burst;
  const [survivor] = await eventually(async () => {
    const pods = await livePods(ns);
    return pods.length === 1 && (pods as any);
  });
  expect((await long).body).toBe(`hi ${survivor.metadata.name}`);
  expect(status.attempt.number).toBe(1);
});

test.concurrent('joining and leaving the router loses no request and makes no release', async ({ ns }) => {
  await release(ns, patient('hi'));
  await using load = await startLoad(ns, 'hello');
  await release(ns, patient('hi', sleepy('1m')));
  await ns.waitFor('hello', (fn) => fn.status.traffic?.[0].requests > 0);
  const { status } = await release(ns, patient('hi'));
  await untilGone(ns, 'EndpointSlice', 'hello-router');
  await consistently(() => untilSays(ns, 'hi'));
  expect([(await load.stop()).failures, status.attempt.number]).toEqual([[], 1]);
});
