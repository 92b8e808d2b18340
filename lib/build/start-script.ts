import { lines, shellQuote } from './shell.ts';

export const START_SCRIPT = '.funcflow/start';
/** As the script's first argument, it runs the other arguments in place of the project's command. */
export const RUN_INSTEAD = '--funcflow-run';

export interface Start {
  /** A shell command, run in the function's folder. Without it, the Function needs `deploy.command`. */
  command?: string;
  /** Shell lines that start the server in place of `command`, and see to its signals themselves. */
  script?: string;
  /** What to add to a project that has no command. */
  advice?: string;
  /** `NAME=value`, in the shell's syntax. */
  exports: string[];
}

/** These act on SIGTERM even as process 1, and stop their own workers. */
const HANDLE_SIGNALS = ['node', 'faas-js-runtime', 'java', 'gunicorn', 'uvicorn', 'hypercorn'];

// A shell passes no signal on, and process 1 ignores those that it has no handler for. So any other command runs in a
// process group of its own, which gets the signal whole and is waited for whole.
const LAUNCH = `launch() {
  case "\${1##*/}" in ${HANDLE_SIGNALS.join('|')}) exec "$@" ;; esac
  setsid "$@" &
  group=$!
  trap 'trap "" TERM INT; kill -TERM -$group; while kill -0 -$group 2>/dev/null; do sleep 0.05; done; exit 0' TERM INT
  wait $group
  exit
}`;

/** `deploy.args` go after the last command, also where that ends a subshell. */
function withArguments(script: string): string {
  if (/([;&]|[;\s]\}|[;\s](done|fi|esac))$/.test(script)) return script;
  const endsSubshell = script.endsWith(')') && script[script.lastIndexOf('(') - 1] !== '$';
  return endsSubshell ? script.replace(/(?<!\))\)+$/, ' "$$@"$&') : `${script} "$@"`;
}

function launchLine(command: string): string {
  const plain = command.trim().replace(/^exec\s+/, '');
  if (/[;&|\n(<>`#]|^[\w.-]+=/.test(plain)) {
    return `launch "$(command -v bash || echo sh)" -c ${shellQuote(withArguments(plain))} sh "$@"`;
  }
  return `launch ${plain} "$@"`;
}

export function startScript({ command, script, exports }: Start, folder: string): string {
  return lines(
    '#!/bin/sh',
    `cd ${shellQuote(`/app/${folder}`)} 2>/dev/null`,
    'export PORT="${PORT:-8080}" HOME=/tmp',
    ...exports.map((pair) => `export ${pair}`),
    LAUNCH,
    `if [ "$1" = ${RUN_INSTEAD} ]; then shift; launch "$@"; fi`,
    script ??
      (command ? launchLine(command) : 'echo "This image has no start command; set deploy.command" >&2; exit 1'),
    '\n',
  );
}
