import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Sandbox } from '../instance.ts';
import { waitUntil } from '../progress.ts';
import type { Service, ServiceName } from './services.ts';

export type ServiceAction = 'start' | 'stop' | 'kill';

const RESTART_DELAY_MS = 500;

/** Keeps services running, as an init system would, and lets fault tests interfere. */
export class Supervisor {
  readonly #sandbox: Sandbox;
  readonly #services: Record<ServiceName, Service>;
  readonly #wanted = new Set<ServiceName>();
  readonly #running = new Map<ServiceName, ChildProcess>();

  constructor(sandbox: Sandbox, services: Record<ServiceName, Service>) {
    this.#sandbox = sandbox;
    this.#services = services;
  }

  get names(): ServiceName[] {
    return Object.keys(this.#services) as ServiceName[];
  }

  /** Starts a service unless it is running, and waits until it can be used. */
  async start(name: ServiceName): Promise<void> {
    this.#wanted.add(name);
    this.#launch(name);
    await waitUntil(`${name} (see log/${name}.log)`, () => this.#services[name].probe?.());
  }

  /** Ends a service at once. It stays down until `start`. */
  async stop(name: ServiceName): Promise<void> {
    this.#wanted.delete(name);
    await this.kill(name);
  }

  /** Crashes a service. It comes back by itself. */
  async kill(name: ServiceName): Promise<void> {
    const child = this.#running.get(name);
    if (child?.kill('SIGKILL')) await once(child, 'close');
  }

  #launch(name: ServiceName): void {
    if (!this.#wanted.has(name) || this.#running.has(name)) return;
    const [program, ...args] = this.#services[name].command;
    const log = openSync(this.#sandbox.path(`log/${name}.log`), 'a');
    const child = spawn(program, args, { cwd: this.#sandbox.dir, stdio: ['ignore', log, log] });
    closeSync(log);
    this.#running.set(name, child);
    child.on('error', (error) => console.error(`${name}: ${error.message}`));
    child.on('close', (code, signal) => {
      console.error(`${new Date().toISOString()} ${name} ended with ${signal ?? code}`);
      this.#running.delete(name);
      setTimeout(() => this.#launch(name), RESTART_DELAY_MS);
    });
  }
}
