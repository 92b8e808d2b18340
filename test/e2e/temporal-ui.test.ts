import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { launchBrowser } from '../support/browser.ts';
import { eventually, expect, Repo, run, test } from '../support/index.ts';

// It answers badly until a Service that it needs exists, so a retry with no other change can mend its release.
const SERVER = `require('node:http').createServer((request, response) =>
  require('node:dns').lookup('database', (error) =>
    error && request.url === '/' ? response.writeHead(424).end('cannot find the database') : response.end('ok'),
  )).listen(process.env.PORT);
process.on('SIGTERM', () => process.exit());`;

test('in the Temporal UI, a person finds a failed release, reads its cause and retries it', async ({
  ns,
  onTestFinished,
}) => {
  const launching = launchBrowser();
  onTestFinished(async () => (await launching).close());
  const repo = await Repo.create({ 'server.js': SERVER });
  await ns.applyFunction('orders', { source: { git: { url: repo.url } }, invoke: {} });
  const { status } = await ns.waitForPhase('orders', 'Failed');

  const forwarder = run(['funcflow', 'ui', 'orders', '-n', ns.name, '--port', '0'], { reject: false });
  onTestFinished(() => void forwarder.kill());
  const [address] = await once(createInterface({ input: forwarder.stdout! }), 'line');
  expect(address).toContain(`/namespaces/default/workflows/${encodeURIComponent(status.workflowId)}`);

  const page = await (await launching).newPage({ viewport: { width: 1280, height: 900 } });
  const query = `FuncflowPhase="Failed" AND FuncflowNamespace="${ns.name}"`;
  await page.goto(new URL(`/namespaces/default/workflows?${new URLSearchParams({ query })}`, address).href);
  await page.getByRole('link', { name: status.workflowId }).click();
  await page.getByText(/Release 1: Call the new pods/).waitFor();

  await page.getByText('User Metadata').first().click();
  const details = () =>
    Promise.all(
      page
        .frames()
        .slice(1)
        .map((frame) => frame.locator('body').innerText()),
    );
  const expectDetails = (text: RegExp) =>
    eventually(async () => expect((await details()).join(' ').replace(/\s+/g, ' ')).toMatch(text));
  await expectDetails(/Failed Release 1 failed at invoke: .* 424.* cannot find the database/);

  await ns.apply({ kind: 'Service', metadata: { name: 'database' }, spec: { ports: [{ port: 5432 }] } });
  await page.getByRole('button', { name: 'More Actions' }).click();
  await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('button', { name: 'Select a signal' }).click();
  await dialog.getByRole('option', { name: /^retry/ }).click();
  await dialog.getByRole('button', { name: 'Submit' }).click();

  expect((await ns.waitForPhase('orders', 'Ready')).status.attempt.trigger).toBe('Retry');
  await page.reload();
  await expectDetails(new RegExp(`Ready .*Release 2 is in use: commit ${repo.head}`));
});
