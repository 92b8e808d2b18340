import type { Command } from 'commander';
import type { ClusterOptions } from '../options.ts';

const SCRIPTS: Record<string, string> = {
  bash: `_funcflow() { mapfile -t COMPREPLY < <(funcflow __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null); }
complete -o default -F _funcflow funcflow`,
  zsh: `_funcflow() { compadd -- \${(f)"$(funcflow __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"} || _files }
compdef _funcflow funcflow`,
  fish: `complete -c funcflow -a '(funcflow __complete -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
};

export function completion(shell: string): void {
  console.log(SCRIPTS[shell]);
}

/** The Functions of the cluster that the words so far name. A shell must not hang on one that is down. */
async function functionNames(words: string[]): Promise<string[]> {
  const after = (...flags: string[]): string | undefined =>
    words[words.findIndex((word) => flags.includes(word)) + 1 || -1];
  const options: ClusterOptions = {
    namespace: after('-n', '--namespace'),
    context: after('--context'),
    kubeconfig: after('--kubeconfig'),
  };
  setTimeout(() => process.exit(0), 3000).unref();
  const { kube, namespace } = (await import('../cluster.ts')).connect(options);
  const { kinds } = await import('../../../lib/kube/kinds.ts');
  return (await kube.list(kinds.function, namespace)).map(({ metadata }) => metadata.name);
}

async function candidates(program: Command, before: string[], current: string): Promise<string[]> {
  let command = program;
  for (const word of before) command = command.commands.find((one) => one.name() === word) ?? command;
  const help = command.createHelp();
  const option = command.options.find(({ short, long }) => [short, long].includes(before.at(-1) ?? ''));
  if (option?.required) return option.argChoices ?? [];
  if (current.startsWith('-')) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0) return help.visibleCommands(command).map((one) => one.name());
  const [argument] = command.registeredArguments;
  return argument?.name() === 'name' ? functionNames(before) : (argument?.argChoices ?? []);
}

/** Prints what the last of the words could be. */
export async function complete(program: Command, words: string[]): Promise<void> {
  const current = words.at(-1) ?? '';
  for (const word of await candidates(program, words.slice(0, -1), current))
    if (word.startsWith(current)) console.log(word);
}
