// `npm run bench`: finds or starts a sandbox, and runs the measurements inside its network.
import { join, resolve } from 'node:path';
import { InvalidArgumentError, program } from 'commander';
import { execa } from 'execa';
import { inClusterNetwork } from '../../src/sandbox/environment.ts';
import { Sandbox } from '../../src/sandbox/instance.ts';
import ensureSandbox from '../support/global-setup.ts';
import { GROUPS, type GroupName, type Options } from './options.ts';

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above zero.');
  return Number(text);
}

function groups(text: string): GroupName[] {
  const names = text.split(',');
  const chosen = GROUPS.filter((group) => names.includes(group));
  if (chosen.length < new Set(names).size) throw new InvalidArgumentError(`The groups are ${GROUPS.join(', ')}.`);
  return chosen;
}

const options = program
  .name('npm run bench --')
  .description('Times Funcflow beside the usual pipeline, the floor and bare Deployments.')
  .option('--only <groups>', 'the groups to run, with commas', groups, [...GROUPS])
  .option('--runs <n>', 'runs of each row, in place of its own default', count)
  .option('--functions <n>', 'how many Functions the scale group applies', count, 1000)
  .option('--rest-seconds <n>', 'how long those Functions rest', count, 300)
  .option('--no-restart', 'leave the operator running, for a sandbox that others use')
  .option('--json', 'print JSON in place of the table')
  .option('--out <file>', 'write the JSON there after each group', (file) => resolve(process.env.INIT_CWD ?? '', file))
  .parse()
  .opts<Options>();

const removeSandbox = await ensureSandbox();
// Ctrl-C reaches the runner too. Outliving it leaves time to remove the sandbox.
process.on('SIGINT', () => {});
try {
  const runner = [process.execPath, join(import.meta.dirname, 'runner.ts'), JSON.stringify(options)];
  const inside = inClusterNetwork(new Sandbox(process.env.FUNCFLOW_TEST_SANDBOX), runner);
  const { exitCode } = await execa(inside.program, inside.args, { env: inside.env, stdio: 'inherit', reject: false });
  process.exitCode = exitCode ?? 1;
} finally {
  await removeSandbox?.();
}
