import { InvalidArgumentError, Option, type Command } from 'commander';
import { milliseconds } from '../../lib/support/duration.ts';

export interface ClusterOptions {
  namespace?: string;
  context?: string;
  kubeconfig?: string;
}

export interface OutputOptions {
  output?: 'json' | 'yaml';
}

export interface WaitOptions {
  wait: boolean;
  /** In milliseconds. */
  timeout?: number;
}

export interface Pair {
  name: string;
  value: string;
}

export function withClusterOptions(command: Command): Command {
  return command
    .option('-n, --namespace <name>', "the namespace (default: the context's)")
    .option('--context <name>', 'the kubeconfig context (default: the current one)')
    .option('--kubeconfig <file>', 'the kubeconfig (default: $KUBECONFIG, else ~/.kube/config)');
}

export function withWaitOptions(command: Command): Command {
  return command
    .option('--no-wait', 'return without following the release')
    .option('--timeout <duration>', 'stop waiting after this long, such as 90s or 5m (default: never)', toMilliseconds);
}

export function outputOption(): Option {
  return new Option('-o, --output <format>', 'print the data in this format').choices(['json', 'yaml']);
}

export function count(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function duration(text: string): string {
  if (!/^(\d{1,6}(\.\d+)?(ms|s|m|h))+$/.test(text)) throw new InvalidArgumentError('Write one such as 90s or 5m.');
  return text;
}

export function toMilliseconds(text: string): number {
  return Math.min(milliseconds(duration(text)), 2 ** 31 - 1);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Parses a repeatable option of the form `NAME=VALUE` or `NAME: VALUE`. */
export function pairs(separator: '=' | ':'): (text: string, earlier?: Pair[]) => Pair[] {
  return (text, earlier = []) => {
    const at = text.indexOf(separator);
    if (at < 1) throw new InvalidArgumentError(`Write it as NAME${separator}VALUE.`);
    const value = text.slice(at + 1);
    return [...earlier, { name: text.slice(0, at), value: separator === ':' ? value.trim() : value }];
  };
}
