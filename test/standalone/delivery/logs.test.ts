import { eventually, expect, run, services, test } from '../../support/index.ts';
import { release } from '../../support/serving.ts';
import { witness } from '../../support/witness.ts';

test('logs -f goes on after the API server has been killed', async ({ ns, onTestFinished }) => {
  await release(ns, witness());
  const following = run(['funcflow', 'logs', 'hello', '-f', '-n', ns.name], { reject: false });
  onTestFinished(() => void following.kill());
  let output = '';
  following.stdout?.on('data', (chunk) => (output += chunk));
  await eventually(() => expect(output).toContain('listening'));

  await services.kill('apiserver');
  await eventually(() => ns.funcflow('invoke', 'hello', '--path', '/afterwards'), { timeout: 120_000 });
  await eventually(() => expect(output).toContain('called /afterwards'));
});
