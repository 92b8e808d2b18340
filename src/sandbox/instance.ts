import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../bootstrap/package.ts';
import { cachePath } from '../bootstrap/toolchain.js';
import type { LoopbackPorts } from './network.ts';

/** What the gateway records once it has started the node. */
export interface SandboxState {
  gatewayPid: number;
  /** A process in the sandbox's network namespace. */
  nodePid: number;
  ports: LoopbackPorts;
}

/** A named sandbox: one folder, which holds all of its configuration, data and logs. */
export class Sandbox {
  readonly name: string;
  readonly dir: string;

  constructor(name = process.env.FUNCFLOW_SANDBOX || 'default') {
    if (!/^[a-z0-9][a-z0-9-]{0,29}$/.test(name)) {
      throw new Error(`"${name}" cannot name a sandbox: use up to 30 lower-case letters, digits and dashes.`);
    }
    this.name = name;
    this.dir = cachePath('sandboxes', name);
  }

  path(...parts: string[]): string {
    return join(this.dir, ...parts);
  }

  get kubeconfig(): string {
    return this.path('kubeconfig');
  }

  /** The Helm values that the operator is installed with. */
  get valuesFile(): string {
    return this.path('values.yaml');
  }

  get controlSocket(): string {
    return this.path('control.sock');
  }

  get proxySocket(): string {
    return this.path('proxy.sock');
  }

  get baseRegistrySocket(): string {
    return this.path('bases.sock');
  }

  /** Returns the state, or throws a message that says how to start the sandbox. */
  assertRunning(): SandboxState {
    const state = this.liveState();
    if (!state) throw new Error(`The sandbox "${this.name}" is not running. Start it with \`funcflow sandbox up\`.`);
    return state;
  }

  /** The state, unless the gateway has ended. Its id may since have gone to another process, as after a reboot. */
  liveState(): SandboxState | undefined {
    try {
      const state = this.readJson<SandboxState>('state.json');
      const command = readFileSync(`/proc/${state.gatewayPid}/cmdline`, 'utf8');
      return command.endsWith(`\0gateway\0${this.name}\0`) ? state : undefined;
    } catch {
      return undefined;
    }
  }

  readJson<T>(file: string): T {
    return JSON.parse(readFileSync(this.path(file), 'utf8')) as T;
  }

  /** Atomic, because other processes poll for these files. */
  writeJson(file: string, value: unknown): void {
    writeFileSync(this.path(`${file}.new`), JSON.stringify(value, null, 2));
    renameSync(this.path(`${file}.new`), this.path(file));
  }
}

/** The command that runs one of the sandbox's own programs. */
export function daemonCommand(
  role: 'gateway' | 'node' | 'second-node' | 'git' | 'npm' | 'image',
  sandbox: Sandbox,
): [string, ...string[]] {
  return [process.execPath, packagePath('dist/sandbox.js'), role, sandbox.name];
}
