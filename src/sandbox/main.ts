// What `npm start` and `npm run sandbox` run. It works from source, so `down` and `env` need no build.
import { Command } from 'commander';
import { addSandboxCommands } from './commands.ts';

const program = new Command('funcflow');
addSandboxCommands(program);
program
  .command('demo')
  .description('Start the sandbox, release an example and call it')
  .action(async () => (await import('./demo.ts')).demo());

try {
  await program.parseAsync();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
