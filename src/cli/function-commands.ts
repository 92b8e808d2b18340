import { Option, type Command } from 'commander';
import type { CommandName } from '../../lib/release/situation.ts';
import { withExamples } from '../../lib/support/help.ts';
import {
  count,
  duration,
  outputOption,
  pairs,
  toMilliseconds,
  withClusterOptions,
  withWaitOptions,
} from './options.ts';

const SIGNAL_SUMMARIES = {
  retry: 'Run the failed or cancelled release again; during a backoff, try now',
  cancel: 'Stop the release in flight and undo it',
  approve: "Let the release that waits take traffic, or skip its canary's pause",
  rollback: 'Serve the previous good release until the spec or commit changes',
  unpin: 'End a pin, and follow the spec and its commits again',
} satisfies Partial<Record<CommandName, string>>;

/** The commands that talk to a cluster. */
export function addFunctionCommands(program: Command): void {
  const add = (usage: string, description: string, ...examples: string[]) =>
    withExamples(withClusterOptions(program.command(usage).description(description)), ...examples);

  withWaitOptions(
    add(
      'deploy <name>',
      'Create or update a Function, and follow its release',
      'deploy hello --from . --watch',
      'deploy hello --git https://git.example.com/team/functions.git --path hello',
      'deploy hello --image registry.example.com/hello:1 --env GREETING=hi --dry-run',
    ),
  )
    .addOption(
      new Option('--from <dir>', 'upload and build this folder').conflicts([
        'git',
        'image',
        'revision',
        'path',
        'gitSecret',
        'dryRun',
      ]),
    )
    .addOption(
      new Option('--watch', 'release the folder again at each save, and print the log').conflicts([
        'output',
        'timeout',
      ]),
    )
    .option('--git <url>', 'build this repository')
    .addOption(
      new Option('--image <name>', 'run this prebuilt image').conflicts([
        'git',
        'revision',
        'path',
        'gitSecret',
        'runtime',
      ]),
    )
    .option('--revision <name>', "a branch, tag or commit (default: the remote's HEAD)")
    .option('--path <folder>', "the function's folder in the repository")
    .option('--git-secret <name>', "the Secret with the repository's credential")
    .option(
      '--runtime <name>',
      'node, typescript, python, go, java, rust, static or dockerfile (default: from the files)',
    )
    .option('-e, --env <NAME=VALUE>', 'a variable; repeat for more', pairs('='))
    .option('--replicas <number>', 'the number of pods', count)
    .option('--port <number>', 'the port that the function listens on', count)
    .option('--verify [text]', 'call each release before it takes traffic; the answer must hold the text')
    .option('--dry-run', 'print the Function and change nothing')
    .addOption(outputOption())
    .action(async (name: string, _, command: Command) => {
      await (await import('./commands/deploy.ts')).deploy(name, command.optsWithGlobals());
    });

  add('status [name]', "Show a Function's state and steps, or list the Functions", 'status hello', 'status -A --bases')
    .option('-A, --all-namespaces', 'list those of every namespace')
    .option('-l, --selector <labels>', 'list those with these labels')
    .option('--bases', 'list the base images in place of the URLs')
    .addOption(outputOption())
    .action(async (name: string | undefined, _, command: Command) => {
      await (await import('./commands/status.ts')).status(name, command.optsWithGlobals());
    });

  add('history <name>', "List a Function's recent releases", 'history hello')
    .addOption(outputOption())
    .action(async (name: string, _, command: Command) => {
      await (await import('./commands/history.ts')).history(name, command.optsWithGlobals());
    });

  add('logs <name>', "Print a Function's log, or its build's", 'logs hello -f', 'logs hello --build')
    .option('-f, --follow', 'keep printing new lines')
    .option('--build', 'the newest build, running or ended')
    .addOption(
      new Option('-p, --previous', 'the last container that crashed, or the release that failed').conflicts([
        'build',
        'release',
        'follow',
      ]),
    )
    .addOption(new Option('--release <number>', 'the build of this release').argParser(count).implies({ build: true }))
    .addOption(
      new Option('--tail <lines>', 'start with this many lines of each pod')
        .argParser(count)
        .conflicts(['build', 'release']),
    )
    .addOption(
      new Option('--since <duration>', 'only lines of this last while, such as 10m')
        .argParser(toMilliseconds)
        .conflicts(['build', 'release']),
    )
    .action(async (name: string, _, command: Command) => {
      await (await import('./commands/logs.ts')).logs(name, command.optsWithGlobals());
    });

  add(
    'invoke <name>',
    'Call a Function through an Invocation, and print the answer',
    `invoke hello --data '{"name":"Ada"}'`,
    'invoke hello -X GET --path /health/readiness',
  )
    .option('-d, --data <text>', 'the body (default: {"message":"Hello World"})')
    .addOption(
      new Option('-f, --file <file>', 'read the body from this file, or - for standard input').conflicts('data'),
    )
    .option('-X, --method <method>', 'the HTTP method (default: POST)', (method) => method.toUpperCase())
    .option('--path <path>', 'the path and query (default: /)')
    .option('-H, --header <NAME:VALUE>', 'a header; repeat for more', pairs(':'))
    .option('--content-type <type>', "the body's media type (default: application/json)")
    .addOption(new Option('--format <format>', 'how to call (default: from func.yaml)').choices(['http', 'cloudevent']))
    .option('--type <type>', "a CloudEvent's type")
    .option('--source <source>', "a CloudEvent's source")
    .option('--retries <number>', 'more attempts after a transient error', count, 2)
    .option('--timeout <duration>', 'how long one attempt may take (default: 60s)', duration)
    .option('--wait-timeout <duration>', 'how long to wait for the Function to be available', duration, '5m')
    .option('--no-wait', "print the Invocation's name and return")
    .addOption(outputOption())
    .action(async (name: string, _, command: Command) => {
      await (await import('./commands/invoke.ts')).invoke(name, command.optsWithGlobals());
    });

  for (const [signal, summary] of Object.entries(SIGNAL_SUMMARIES) as [CommandName, string][]) {
    const examples = [`${signal} hello`, ...(signal === 'rollback' ? ['rollback hello --to 7'] : [])];
    const command = withWaitOptions(add(`${signal} <name>`, summary, ...examples)).addOption(outputOption());
    if (signal === 'rollback') command.option('--to <release>', 'serve this release, and pin it until unpin', count);
    command.action(async (name: string) => {
      await (await import('./commands/signal.ts')).send(signal, name, command.optsWithGlobals());
    });
  }

  withWaitOptions(add('rebuild [name]', 'Release again, ignoring caches', 'rebuild hello', 'rebuild -A -l team=shop'))
    .option('--all', 'every Function of the namespace, three at a time')
    .option('-l, --selector <labels>', 'those with these labels')
    .option('-A, --all-namespaces', 'with --all or -l: in every namespace')
    .addOption(outputOption().conflicts(['all', 'selector']))
    .action(
      async (name: string | undefined, { all, selector }: { all?: boolean; selector?: string }, command: Command) => {
        if (Boolean(name) === Boolean(all ?? selector))
          throw new Error('say what to rebuild, with either a name, --all or -l');
        if (name) await (await import('./commands/signal.ts')).send('rebuild', name, command.optsWithGlobals());
        else await (await import('./commands/rebuild-many.ts')).rebuildMany(command.optsWithGlobals());
      },
    );

  withWaitOptions(
    add(
      'promote <name>',
      'Run the serving image, by digest, in another namespace or cluster',
      'promote hello -n staging --to production --approval Manual',
      'promote hello -n staging --to production --dry-run >hello.yaml',
    ),
  )
    .requiredOption('--to <namespace>', 'the namespace to run it in')
    .option('--to-context <name>', 'the kubeconfig context of another cluster')
    .addOption(new Option('--approval <kind>', 'as rollout.approval').choices(['Automatic', 'Manual']))
    .option('--dry-run', 'print the Function and change nothing')
    .addOption(outputOption())
    .action(async (name: string, _, command: Command) => {
      await (await import('./commands/promote.ts')).promote(name, command.optsWithGlobals());
    });

  add('sbom <name>', "Print the packages in a Function's image, as CycloneDX", 'sbom hello | grype')
    .option('--release <number>', 'of this release (default: the serving one)', count)
    .action(async (name: string, _, command: Command) => {
      await (await import('./commands/sbom.ts')).sbom(name, command.optsWithGlobals());
    });

  add('delete <name>', 'Delete a Function, with its pods, releases and previews', 'delete hello')
    .option('--no-wait', 'return before it is gone')
    .option('--timeout <duration>', 'stop waiting after this long (default: never)', toMilliseconds)
    .action(async (name: string, _, command: Command) => {
      await (await import('./commands/delete.ts')).deleteFunction(name, command.optsWithGlobals());
    });

  add('doctor', 'Check the install by releasing a small Function, and say what to change', 'doctor -n team-a')
    .option('--operator-namespace <name>', "the operator's namespace", 'funcflow-system')
    .action(async (_, command: Command) => {
      await (await import('./commands/doctor.ts')).doctor(command.optsWithGlobals());
    });

  add('ui [name]', "Forward the Temporal UI and print a Function's page", 'ui hello', 'ui --port 9000')
    .option('--port <number>', 'the local port; 0 takes any (default: 8233, or any if that is taken)', count)
    .option('--operator-namespace <name>', "the operator's namespace", 'funcflow-system')
    .action(async (name: string | undefined, _, command: Command) => {
      await (await import('./commands/ui.ts')).ui(name, command.optsWithGlobals());
    });
}
