import { Argument, Option, type Command } from 'commander';
import { withExamples } from '../../lib/support/help.ts';
import type { Sandbox } from './instance.ts';
import type { ServiceName } from './node/services.ts';
import type { ServiceAction } from './node/supervisor.ts';
import type { GitAccess } from './publish.ts';

// Every action imports what it needs when it runs, which keeps `funcflow --help` quick.
async function currentSandbox(): Promise<Sandbox> {
  return new (await import('./instance.ts')).Sandbox();
}

export function addSandboxCommands(program: Command): void {
  const group = program
    .command('sandbox')
    .description('Run a local one-node cluster with Funcflow installed')
    .addHelpText('after', '\nFUNCFLOW_SANDBOX names the sandbox (default: "default").');
  withExamples(
    group,
    'sandbox up',
    'sandbox publish .',
    'sandbox exec -- curl http://hello.default.svc',
    'sandbox down',
  );

  group
    .command('up')
    .description('Start the sandbox, or update the operator in a running one')
    .option('--no-operator', 'start the cluster without installing Funcflow')
    .action(async (options: { operator: boolean }) => {
      const sandbox = await currentSandbox();
      await (await import('./up.ts')).up(sandbox, options);
      const { temporalUiUrl } = await import('./environment.ts');
      console.log(`The sandbox "${sandbox.name}" is up. \`sandbox env\` prints the exports for your shell.`);
      if (options.operator) console.log(`Temporal UI: ${temporalUiUrl(sandbox)}`);
    });

  group
    .command('down')
    .description('Remove the sandbox and all that is in it')
    .action(async () => {
      const sandbox = await currentSandbox();
      await (await import('./host/lifecycle.ts')).remove(sandbox);
      console.log(`The sandbox "${sandbox.name}" is down.`);
    });

  group
    .command('env')
    .description('Print the shell exports that point kubectl, helm, temporal and funcflow at the sandbox')
    .action(async () => console.log((await import('./environment.ts')).shellExports(await currentSandbox())));

  group
    .command('publish')
    .description("Mirror a local git repository to the sandbox's git server, and print its URL in the cluster")
    .argument('<dir>', 'the top of the repository')
    .addOption(
      new Option('--access <protocol>', 'https and ssh need credentials')
        .choices(['http', 'https', 'ssh'])
        .default('http'),
    )
    .action(async (dir: string, { access }: { access: GitAccess }) => {
      console.log(await (await import('./publish.ts')).publish(await currentSandbox(), dir, access));
    });

  group
    .command('exec')
    .description("Run a command in the cluster's network, as in: exec -- curl http://hello.default.svc")
    .argument('<command...>')
    .action(async (command: string[]) => {
      const { program, args, env } = (await import('./environment.ts')).inClusterNetwork(
        await currentSandbox(),
        command,
      );
      Object.assign(process.env, env);
      process.exitCode = (await import('../bootstrap/toolchain.js')).runInForeground(program, args);
    });

  group
    .command('service')
    .description("Stop, start or crash one of the sandbox's servers, to see how Funcflow copes")
    .addArgument(new Argument('<action>').choices(['stop', 'start', 'kill']))
    .argument('<name>', 'such as apiserver, registry or git')
    .action(async (action: ServiceAction, name: ServiceName) => {
      const sandbox = await currentSandbox();
      sandbox.assertRunning();
      await (await import('./control.ts')).controlService(sandbox, action, name);
    });
}
