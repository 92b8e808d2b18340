// Reads the shell commands in a package's scripts.
import { shellQuote } from '../../shell.ts';
import { runTimeDependencies, type Package } from './package-json.ts';

const MAX_CALLS = 20;
const MAX_LENGTH = 16_384;
const CALL = /^((?:\w+=\S* )*)(npm|pnpm|yarn|bun) (?:(run|run-script) )?(?:(?:-s|--silent) )?([\w:.-]+)(?: --)?( .*)?$/;

function isList(command: string): boolean {
  return /[;&|\n]/.test(command);
}

/** A script with the one that npm runs before it. */
export function scriptBody({ scripts }: Package, name: string): string | undefined {
  const [before, body] = [scripts[`pre${name}`], scripts[name]];
  return body && before ? `(${before}) && ${body}` : body;
}

/**
 * Puts the scripts that a command calls in place of the calls. That spares a process between the server and its
 * signals, and the image a package manager.
 */
export function inlineScripts(command: string, pkg: Package, budget = { calls: MAX_CALLS }): string {
  if (command.length > MAX_LENGTH) return command;
  const parts = /["'`(]/.test(command) ? [command] : command.split('&&', 20);
  if (parts.join('&&') !== command) return command;
  let movedAway = false;
  const inlined = parts.map((part, index) => {
    const [, variables = '', manager, run, name = '', rest = ''] = CALL.exec(part.trim()) ?? [];
    movedAway ||= /\bcd\b/.test(part);
    if (manager === 'yarn' && name === 'node') return `${variables}node${rest}`;
    const isScript = manager && Object.hasOwn(pkg.scripts, name) && (run ?? (manager !== 'npm' || name === 'start'));
    // A flag after the name may be the manager's own, such as --workspace.
    const hasOwnFlags = rest.startsWith(' -') && !part.includes(' -- ');
    if (!isScript || movedAway || isList(rest) || hasOwnFlags || budget.calls-- <= 0) return part.trim();
    const body = inlineScripts(scriptBody(pkg, name) ?? '', pkg, budget) + rest;
    if (variables) return isList(body) ? `(export ${variables}; ${body})` : variables + body;
    return isList(body) && index < parts.length - 1 ? `(${body})` : body;
  });
  const joined = inlined.join(' && ');
  return joined.length > MAX_LENGTH ? command : joined;
}

const SHELL_AND_NODE = /^(node|bun|faas-js-runtime|exec|env|export|echo|cd|mkdir|cp|rm|test|true|sleep)$/;
const PROGRAM_PACKAGES: Record<string, string> = {
  'remix-serve': '@remix-run/serve',
  'react-router-serve': '@react-router/serve',
  fastify: 'fastify-cli',
  nest: '@nestjs/cli',
};

/** False only when all that a command names is sure to be there without the development dependencies. */
export function needsDevelopmentPackages(command: string, installed: Package[]): boolean {
  const production = new Set(installed.flatMap((pkg) => Object.keys(runTimeDependencies(pkg))));
  const development = new Set(
    installed.flatMap((pkg) => Object.keys(pkg.devDependencies)).filter((name) => !production.has(name)),
  );
  const commands = command.split(/[;&|()\n]/).map((one) =>
    one
      .trim()
      .split(/\s+/)
      .filter((word) => !/^\w+=/.test(word)),
  );
  return commands.some((words) => {
    const [program = 'true'] = words;
    const packages = words
      .map((word) => word.replace(/^--[\w-]+=|["']/g, '').replace(/^(\.\/)?node_modules\/(\.bin\/)?/, ''))
      .map((word) => /^(@[^/]+\/)?[^/]*/.exec(word)?.[0] ?? '');
    const isKnown = SHELL_AND_NODE.test(program) || production.has(PROGRAM_PACKAGES[program] ?? program);
    return development.size > 0 && (!isKnown || packages.some((name) => development.has(name)));
  });
}

/** The variables that npm gives a package's script, in the shell's syntax. */
export function scriptVariables({ name, version, config }: Package, script: string): string[] {
  const fromConfig = Object.entries(config).map(([key, value]) => [`config_${key}`, value] as const);
  return [
    `npm_lifecycle_event=${script} npm_package_json="$PWD/package.json"`,
    ...[...Object.entries({ name, version }), ...fromConfig].flatMap(([key, value]) =>
      value && /^\w+$/.test(key) ? `npm_package_${key}=${shellQuote(value)}` : [],
    ),
  ];
}
