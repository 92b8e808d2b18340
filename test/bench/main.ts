// `npm run bench`: finds or starts a sandbox, and runs the measurements inside its network.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InvalidArgumentError, program } from 'commander';
import { execa } from 'execa';
import { inClusterNetwork } from '../../src/sandbox/environment.ts';
import { Sandbox } from '../../src/sandbox/instance.ts';
import ensureSandbox from '../support/global-setup.ts';
import { GROUPS, ROWS, type Options } from './options.ts';

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above zero.');
  return Number(text);
}

const someOf = (all: readonly string[]) => (text: string) => {
  const names = text.split(',');
  if (!names.every((name) => all.includes(name))) throw new InvalidArgumentError(`Choose from ${all.join(', ')}.`);
  return all.filter((name) => names.includes(name));
};

const fromCaller = (path: string) => resolve(process.env.INIT_CWD ?? '', path);

function existing(path: string): string {
  if (!existsSync(fromCaller(path))) throw new InvalidArgumentError(`${path} does not exist.`);
  return fromCaller(path);
}

function buildkitFolder(path: string): string {
  for (const name of ['buildkitd', 'buildctl']) existing(join(path, name));
  return fromCaller(path);
}

const options = program
  .name('npm run bench --')
  .description('Times Funcflow beside BuildKit, ko, the floor and bare Deployments.')
  .option('--only <groups>', 'the groups to run, with commas', someOf(GROUPS), [...GROUPS])
  .option('--rows <kinds>', "the projects' rows to measure, with commas", someOf(ROWS), [...ROWS])
  .option('--buildkit <dir>', 'a folder with buildkitd and buildctl', buildkitFolder)
  .option('--ko <file>', 'the ko program', existing)
  .option('--uv <file>', "the uv program, for BuildKit's Python builds", existing)
  .option('--wrk <file>', "the wrk program, for the router's warm rows", existing)
  .option('--traefik <file>', 'the traefik program, for the same', existing)
  .option('--runs <n>', 'runs of each row, in place of its own default', count)
  .option('--first-runs <n>', 'runs of each first build, in place of --runs', count)
  .option('--functions <n>', 'how many Functions the scale group applies', count, 1000)
  .option('--rest-seconds <n>', 'how long those Functions rest', count, 300)
  .option('--no-restart', 'leave the operator running, for a sandbox that others use')
  .option('--json', 'print JSON in place of the table')
  .option('--out <file>', 'write the JSON there after each group', fromCaller)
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
