import type { Command } from 'commander';

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  funcflow ${line}`).join('\n')}`);
}
