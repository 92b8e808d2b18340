// Slack, the forges and a collector do not run here. A server in the cluster takes their requests.
import { createHmac } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { released, server, stalled } from '../../support/building/index.ts';
import { call, credentials, eventually, expect, installOperator, Repo, system, test } from '../../support/index.ts';
import { deleteOperatorPod, operatorIsReady } from '../../support/operator.ts';
import { startReceiver } from '../../support/receiver.ts';

const took = ({ status: { attempt } }: any) => Date.parse(attempt.finishedAt) - Date.parse(attempt.startedAt);

test('notices wait out a minute of outage and a restart, and hold up no release', async ({ ns }) => {
  const receiver = await startReceiver(ns);
  const repo = await Repo.create(server("'one'"));
  await ns.applySecret('slack', { url: `${receiver.url}/slack` });
  await ns.applySecret('forge', { url: `${receiver.url}/api/v1`, token: 'a-token' });
  await ns.applySecret('wrong', { url: 'no address' });
  const notify = Object.entries({ slack: 'slack', gitea: 'forge', webhook: 'wrong' }).map(([type, name]) => ({
    type,
    secretRef: { name },
  }));
  await ns.applyFunction('app', { source: { git: { url: repo.url, interval: '1s' } }, build: { sbom: false }, notify });
  const usual = took(await released(ns, 'app'));
  await eventually(async () => expect(await receiver.calls('/slack')).toHaveLength(1));
  await eventually(async () =>
    expect(await ns.kubectl('get', 'events')).toMatch(/NoticeFailed.*"wrong" needs the key url/),
  );

  await receiver.answerWith(503);
  const commit = await repo.commit(server("'two'"));
  const during = took(await released(ns, 'app', 2));
  console.log(`A release took ${usual} ms, and ${during} ms with its receivers down.`);
  await deleteOperatorPod();
  await Promise.all([sleep(60_000), operatorIsReady()]);
  expect(await receiver.calls('/slack')).toHaveLength(1);

  await receiver.answerWith(200);
  await eventually(async () => expect((await ns.get('Release', 'app-2')).status.followUps).toBeUndefined(), {
    timeout: 120_000,
  });
  expect((await receiver.calls('/slack')).map(({ json }) => json.text).slice(1)).toEqual([
    `Release 2 of ${ns.name}/app (NewCommit) succeeded`,
  ]);
  const statuses = (await receiver.calls('/api/v1/repos/')).filter(({ url }) => url.endsWith(commit));
  expect(statuses.map(({ json }) => json.state)).toEqual(['success']);
});

test("the chart's receiver hears of a failure, and one trace runs from the webhook to traffic", async ({
  ns,
  onTestFinished,
}) => {
  const receiver = await startReceiver(ns);
  await system.applySecret('everyone', { url: `${receiver.url}/hook` });
  onTestFinished(() => installOperator());
  await installOperator(
    `--set=tracing.endpoint=${receiver.url}`,
    '--set-json=notify=[{"type":"webhook","secretRef":{"name":"everyone"},"events":["Failed"]}]',
  );
  await ns.applyFunction('broken', { source: { inline: { 'notes.txt': '' } } });
  await stalled(ns, 'broken');
  await eventually(async () =>
    expect(await receiver.calls('/hook')).toMatchObject([{ json: { data: { function: 'broken', step: 'clone' } } }]),
  );

  const echo = (text: string) => ({
    'server.js': `require('http').createServer(({ headers }, res) => res.end(headers.traceparent + ' ${text}')).listen(process.env.PORT);`,
  });
  const repo = await Repo.create(echo('one'));
  await ns.applyFunction('app', { source: { git: { url: repo.url, interval: '0s' } }, invoke: {} });
  await released(ns, 'app');
  await repo.commit(echo('two'));
  const body = JSON.stringify({ repository: { clone_url: repo.url } });
  const headers = { 'x-gitea-signature': createHmac('sha256', credentials.webhookSecret).update(body).digest('hex') };
  await call('http://funcflow.funcflow-system.svc.cluster.local:8080/webhook', { body, headers });
  const [, traceId, gate] = (await released(ns, 'app', 2)).status.invoke.body.split('-');
  const [, , called] = (await ns.funcflow('invoke', 'app')).split('-');

  await eventually(async () => {
    const all = (await receiver.calls('/v1/traces')).flatMap(({ json }) => json.resourceSpans[0].scopeSpans[0].spans);
    const nameOf = (id: string) => all.find(({ spanId }) => spanId === id)?.name;
    const parents = all
      .filter((span) => span.traceId === traceId)
      .map(({ name, parentSpanId }) => [name, nameOf(parentSpanId)]);
    const steps = ['clone', 'build', 'push', 'deploy', 'invoke', 'promote'].map((step) => [step, 'release']);
    expect(Object.fromEntries(parents)).toEqual({
      webhook: undefined,
      release: 'webhook',
      ...Object.fromEntries(steps),
    });
    expect([nameOf(gate), nameOf(called)]).toEqual(['invoke', 'call']);
  });
});
