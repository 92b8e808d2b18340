import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { launchBrowser } from '../../support/browser.ts';
import { server } from '../../support/releases.ts';
import { BUILD_ONLY } from '../../support/building/index.ts';
import { eventually, expect, Repo, run, test } from '../../support/index.ts';
import { temporal } from '../../support/sandbox.ts';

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
  const repo = await Repo.create({ 'server.js': server('first') });
  await ns.applyFunction('orders', { source: { git: { url: repo.url, interval: '1s' } }, invoke: {} });
  await ns.waitForPhase('orders', 'Ready');
  await repo.commit({ 'server.js': SERVER });
  const { status } = await ns.waitForPhase('orders', 'Failed');

  const forwarder = run(['funcflow', 'ui', 'orders', '-n', ns.name, '--port', '0'], { reject: false });
  onTestFinished(() => void forwarder.kill());
  const [address] = await once(createInterface({ input: forwarder.stdout! }), 'line');
  expect(address).toContain(`/namespaces/default/workflows/${encodeURIComponent(status.workflowId)}`);

  let page = await (await launching).newPage({ viewport: { width: 1280, height: 900 } });
  await page.goto(new URL('/namespaces/default/workflows', address).href);
  await page.getByRole('button', { name: /\d+ Failed/ }).click();
  await page.waitForURL(/ExecutionStatus/);
  const links = (id: string) => page.getByRole('link', { name: id, exact: true });
  await links(`${status.workflowId}/release/2`).waitFor();
  expect(await links(`${status.workflowId}/release/1`).count()).toBe(0);
  await links(`${status.workflowId}/release/2`).click();
  await page
    .getByText(/Call the new pods/)
    .first()
    .waitFor();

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
  await expectDetails(
    /Release 2 failed at invoke .* 424.* cannot find the database.* Undone: removed its pods.* Release 1 is serving/,
  );
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });

  const opened = page.waitForEvent('popup');
  await page.locator('iframe').last().contentFrame().getByRole('link').click();
  page = await opened;
  await page.getByText('User Metadata').first().click();
  await expectDetails(/Failed Release 2 failed at invoke.* send retry/);

  await ns.apply({ kind: 'Service', metadata: { name: 'database' }, spec: { ports: [{ port: 5432 }] } });
  await page.getByRole('button', { name: 'More Actions' }).click();
  await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('button', { name: 'Select a signal' }).click();
  await dialog.getByRole('option', { name: /^retry/ }).click();
  await dialog.getByRole('button', { name: 'Submit' }).click();

  expect((await ns.waitForPhase('orders', 'Ready')).status.attempt.trigger).toBe('Retry');
  await page.reload();
  await expectDetails(new RegExp(`Ready .*Release 3 is serving, at commit ${repo.head.slice(0, 12)}`));
});

test('FuncflowPhase="Failed" finds what is failing, and nothing that was fixed or deleted', async ({ ns }) => {
  const names = ['failing', 'fixed', 'terminated', 'cancelled', 'deleted'];
  const apply = (name: string, file: string) =>
    ns.applyFunction(name, { source: { inline: { [file]: '' } }, ...BUILD_ONLY });
  const query = `FuncflowPhase = 'Failed' AND FuncflowNamespace = '${ns.name}'`;
  const found = async () =>
    JSON.parse(await temporal('workflow', 'list', '-q', query, '-o', 'json')).map(
      ({ execution }: any) => execution.workflowId.split('/')[2],
    );
  for (const name of names) await apply(name, 'README.md');
  await eventually(async () => expect((await found()).sort()).toEqual(names.toSorted()));

  const idOf = async (name: string) => (await ns.get('Function', name)).status.workflowId;
  await temporal('workflow', 'terminate', '-w', await idOf('terminated'));
  await temporal('workflow', 'cancel', '-w', await idOf('cancelled'));
  for (const name of ['fixed', 'terminated', 'cancelled']) await apply(name, 'server.js');
  await ns.delete('Function', 'deleted');
  await eventually(async () => expect(await found()).toEqual(['failing']), { timeout: 180_000, interval: 2000 });
});
