import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { prependPath, toolsetPath } from '../bootstrap/toolchain.js';
import { packagePath } from '../bootstrap/package.ts';
import type { Sandbox } from './instance.ts';
import { NO_PROXY, PROXY_URL } from './network.ts';

const USE_CLUSTER_DNS = 'for f in resolv.conf nsswitch.conf; do mount --bind "$0/$f" "/etc/$f"; done; exec "$@"';

/** The variables that point a shell at the sandbox. They hold on the host and under `exec` alike. */
export function environment(sandbox: Sandbox): Record<string, string> {
  const { ports } = sandbox.assertRunning();
  return {
    PATH: prependPath([sandbox.path('bin'), join(toolsetPath('node'), 'bin'), join(toolsetPath('cluster'), 'bin')]),
    KUBECONFIG: sandbox.kubeconfig,
    TEMPORAL_ADDRESS: `127.0.0.1:${ports.temporal}`,
    FUNCFLOW_SANDBOX: sandbox.name,
  };
}

export function shellExports(sandbox: Sandbox): string {
  return Object.entries(environment(sandbox))
    .map(([name, value]) => `export ${name}=${shellQuote(value)}`)
    .join('\n');
}

export function temporalUiUrl(sandbox: Sandbox): string {
  return `http://127.0.0.1:${sandbox.assertRunning().ports.temporalUi}`;
}

/** Puts this package's commands on the sandbox's PATH. */
export function linkCommands(sandbox: Sandbox): void {
  mkdirSync(sandbox.path('bin'), { recursive: true });
  const command = [join(toolsetPath('node'), 'bin/node'), packagePath('src/bootstrap/launcher.js')].map(shellQuote);
  for (const name of ['funcflow', 'kubectl-funcflow']) {
    writeFileSync(sandbox.path('bin', name), `#!/bin/sh\nexec ${command.join(' ')} "$@"\n`, { mode: 0o755 });
  }
}

/** Wraps a command so that it runs with the cluster's network and DNS, and the caller's files and folder. */
export function inClusterNetwork(
  sandbox: Sandbox,
  command: string[],
): { program: string; args: string[]; env: Record<string, string> } {
  const env = environment(sandbox);
  // The host's own proxy is out of reach in there.
  for (const name of Object.keys(process.env).filter((variable) => /^(https?|all)_proxy$/i.test(variable))) {
    Object.assign(env, { [name]: PROXY_URL, NO_PROXY, no_proxy: NO_PROXY });
  }
  const enter = ['--net', `--target=${sandbox.assertRunning().nodePid}`, 'unshare', '--mount'];
  return { program: 'nsenter', args: [...enter, 'sh', '-ec', USE_CLUSTER_DNS, sandbox.path('etc'), ...command], env };
}

function shellQuote(value: string): string {
  return `'${value.replaceAll("'", `'\\''`)}'`;
}
