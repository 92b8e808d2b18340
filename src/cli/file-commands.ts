import { Argument, Option, type Command } from 'commander';
import { withExamples } from '../../lib/support/help.ts';
import { collect, count, duration, outputOption } from './options.ts';

/** The commands that work on files. They need no cluster. */
export function addFileCommands(program: Command): void {
  withExamples(program.command('create <dir>'), 'create hello --runtime python')
    .description('Write a working project into a new folder')
    .option('--runtime <name>', 'node, typescript, python, go, java, rust, static or dockerfile (default: node)')
    .action(async (dir: string, options: { runtime?: string }) => {
      (await import('./commands/create.ts')).create(dir, options);
    });

  withExamples(program.command('plan [dir]'), 'plan', 'plan apps/orders --runtime-version 22 -o json')
    .description('Print how the project in a folder would be built and started, and which files say so')
    .option('--runtime <name>', 'as build.runtime')
    .option('--runtime-version <version>', 'as build.version')
    .option('--command <command>', 'as build.command')
    .addOption(outputOption())
    .action(async (dir: string | undefined, _, command: Command) => {
      await (await import('./commands/plan.ts')).plan(dir ?? '.', command.optsWithGlobals());
    });

  withExamples(
    program.command('import <path>'),
    'import func.yaml --git https://git.example.com/team/hello.git',
    'import stack.yml | kubectl apply -f -',
    'import functions/ --git https://git.example.com/team/all.git',
  )
    .description(
      'Print Functions for a func.yaml, an OpenFaaS stack.yml or openfaas.com/v1 resources, or for all in a folder',
    )
    .option('-n, --namespace <name>', "the Functions' namespace (default: the file's)")
    .option('--git <url>', 'for a func.yaml: the repository to build')
    .option('--revision <name>', 'for a func.yaml: a branch, tag or commit')
    .option('--path <folder>', "for a func.yaml: the function's folder in the repository")
    .addOption(outputOption())
    .action(async (file: string, _, command: Command) => {
      await (await import('./commands/import.ts')).importFile(file, command.optsWithGlobals());
    });

  withExamples(
    program.command('manifestwork'),
    'manifestwork -f hello.yaml --cluster edge-1 | kubectl --context hub apply -f -',
    'manifestwork -f hello.yaml --placement edge -n fleet',
  )
    .description('Wrap Functions and Invocations for an Open Cluster Management hub')
    .requiredOption('-f, --file <file>', 'the manifests, or - for standard input; repeat for more', collect)
    .option('--cluster <name>', 'print a ManifestWork for this managed cluster')
    .addOption(
      new Option('--placement <name>', 'print a ManifestWorkReplicaSet for this Placement').conflicts('cluster'),
    )
    .option('--name <name>', "the work's name (default: the first Function's or Invocation's)")
    .option('-n, --namespace <name>', "the Placement's namespace on the hub (default: kubectl's, when you apply it)")
    .option('--target-namespace <name>', 'the namespace of manifests that name none', 'default')
    .option('--max-concurrency <number>', 'how many clusters release at once', count, 1)
    .option('--progress-deadline <duration>', 'how long a cluster may take before it counts as failed', duration, '30m')
    .addOption(outputOption())
    .action(async (_, command: Command) => {
      await (await import('./commands/manifestwork.ts')).manifestWork(command.optsWithGlobals());
    });

  withExamples(program.command('completion'), 'completion bash >>~/.bashrc')
    .description("Print the script that completes commands, flags and Functions' names in a shell")
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(async (shell: string) => (await import('./commands/completion.ts')).completion(shell));
  program
    .command('__complete [words...]', { hidden: true })
    .action(async (words: string[]) => (await import('./commands/completion.ts')).complete(program, words));
}
