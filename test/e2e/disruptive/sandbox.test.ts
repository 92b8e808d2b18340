import { call, consistently, eventually, expect, REGISTRY, services, test } from '../../support/index.ts';

const ping = () => call(`http://${REGISTRY}/v2/`);

test('a stopped service stays down until it is started, and a killed one comes back', async ({ onTestFinished }) => {
  onTestFinished(() => services.start('registry'));
  await services.stop('registry');
  await consistently(() => expect(ping()).rejects.toThrow(/ECONNREFUSED/), { timeout: 1000 });
  await services.start('registry');
  expect((await ping()).status).toBe(200);

  await services.kill('registry');
  await expect(ping()).rejects.toThrow(/ECONNREFUSED/);
  expect((await eventually(ping)).status).toBe(200);
});
