import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { withExamples } from '../../lib/support/help.ts';
import { packagePath } from '../bootstrap/package.ts';
import { addSandboxCommands } from '../sandbox/commands.ts';
import { addFileCommands } from './file-commands.ts';
import { addFunctionCommands } from './function-commands.ts';
import { withClusterOptions } from './options.ts';

// Each action imports its own module, so that `--help` loads nothing but commander.
const program = new Command('funcflow')
  .description('Build, release, call and operate Funcflow Functions. It needs only a kubeconfig.')
  .version((JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string }).version)
  .enablePositionalOptions();
withClusterOptions(program);
withExamples(program, 'deploy hello --git https://git.example.com/team/hello.git', 'status hello', 'invoke hello');
addFunctionCommands(program);
addFileCommands(program);
addSandboxCommands(program);

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  const { explain } = await import('./errors.ts');
  process.stderr.write(`error: ${explain(error)}\n`, () => process.exit(1));
}
