import { released, server } from '../../support/building/index.ts';
import { api, eventually, expect, Namespace, services, test } from '../../support/index.ts';
import { untilWorkflowIs } from '../../support/releases.ts';

test('a Function whose namespace has vanished is let go, and taken up when that is back', async ({
  ns,
  onTestFinished,
}) => {
  await ns.applyFunction('app', {
    source: { inline: server("'hi'") },
    deploy: { replicas: 0 },
    rollout: { approval: 'Manual' },
  });
  const { workflowId } = (await ns.waitForPhase('app', 'AwaitingApproval')).status;
  await untilWorkflowIs(workflowId, 'RUNNING');

  // This is what forcing a stuck namespace out does.
  await services.stop('controller-manager');
  onTestFinished(() => services.start('controller-manager'));
  await ns.remove();
  const namespace = await ns.get('Namespace', ns.name);
  await api('PUT', `/api/v1/namespaces/${ns.name}/finalize`, { ...namespace, spec: { finalizers: [] } });
  await eventually(async () => expect(await ns.find('Namespace', ns.name)).toBeUndefined());
  await services.start('controller-manager');
  await ns.signal('app', 'approve');
  await untilWorkflowIs(`${workflowId}/release/1`, 'CANCELED');
  await untilWorkflowIs(workflowId, 'COMPLETED');

  await Namespace.create(ns.name);
  await untilWorkflowIs(`${workflowId}/release/1`, 'RUNNING');
  await ns.funcflow('approve', 'app');
  await released(ns, 'app');
});
