import { setTimeout as sleep } from 'node:timers/promises';
import { call, eventually, expect, Repo } from '../support/index.ts';
import type { Namespace } from '../support/namespace.ts';
import { server } from '../support/releases.ts';

const PATIENCE = { timeout: 400_000, interval: 300 };
const NEVER_READY = 'setInterval(() => {}, 1000)';

/**
 * A user who, over and over, releases a commit and then turns the next one down, with a rollback or a cancel. It keeps
 * its own record of what must be serving, and checks that through scaling and Secret changes.
 */
export class Holder {
  readonly name: string;
  /** How many holds it has seen through. */
  holds = 0;
  readonly #ns: Namespace;
  readonly #signal: 'rollback' | 'cancel';
  #repo!: Repo;
  #marks = 0;
  #good = '';
  #goodCommit = '';

  constructor(ns: Namespace, signal: 'rollback' | 'cancel') {
    this.#ns = ns;
    this.#signal = signal;
    this.name = signal;
  }

  get #phase(): string {
    return this.#signal === 'rollback' ? 'RolledBack' : 'Cancelled';
  }

  /** Goes on until the signal aborts, and always ends with a hold in force. */
  async run(until: AbortSignal) {
    this.#repo = await Repo.create({ 'server.js': server('first') });
    await this.#setSecret();
    const deploy = { envFrom: [{ secretRef: { name: this.name } }] };
    const source = { git: { url: this.#repo.url, interval: '2s' } };
    await eventually(() => this.#ns.applyFunction(this.name, { source, deploy, rollout: { bake: '5s' } }), PATIENCE);
    do {
      // Every other rollback follows the last with no good release between, which is where a wrong target shows.
      if (!this.#good || this.holds % 2 === 0) {
        this.#good = `good-${++this.#marks}`;
        this.#goodCommit = await this.#release(server(this.#good));
      }
      await this.#turnDown();
      await this.#tempt();
      await this.expectHeld();
      this.holds++;
    } while (!until.aborted);
  }

  /** Waits until the Function is at rest, and fails at once if the hold has ended. */
  async expectHeld() {
    const { status } = await this.#until(({ status }) => !status.conditions.some(isReconciling));
    expect(status, `${this.name}: ${status.message}`).toMatchObject({ phase: this.#phase, commit: this.#goodCommit });
    const { clusterIP } = (await eventually(() => this.#ns.get('Service', this.name), PATIENCE)).spec;
    await eventually(async () => expect((await call(`http://${clusterIP}/`)).body).toBe(this.#good), PATIENCE);
  }

  async #release(code: string): Promise<string> {
    const commit = await this.#repo.commit({ 'server.js': code });
    await this.#until(({ status }) => status.commit === commit && status.phase === 'Ready');
    return commit;
  }

  async #turnDown() {
    if (this.#signal === 'rollback') await this.#release(server(`unwanted-${++this.#marks}`));
    else {
      const commit = await this.#repo.commit({ 'server.js': `${NEVER_READY} // ${++this.#marks}` });
      await this.#until(({ status }) => status.attempt.commit === commit);
    }
    const annotations = { [`funcflow.dev/${this.#signal}`]: `${++this.#marks}` };
    await eventually(() => this.#ns.patch('Function', this.name, { metadata: { annotations } }), PATIENCE);
    await this.#until(({ status }) => status.phase === this.#phase);
    await this.expectHeld();
  }

  /** Changes that must not end a hold. */
  async #tempt() {
    const { serving } = (await this.#until(() => true)).status;
    const replicas = 1 + (this.holds % 2);
    await eventually(() => this.#ns.patch('Function', this.name, { spec: { deploy: { replicas } } }), PATIENCE);
    await this.#setSecret();
    await this.#until(({ status }) => status.serving > serving);
    await sleep(3000);
  }

  #setSecret() {
    const value = `${++this.#marks}`;
    return eventually(() => this.#ns.applySecret(this.name, { UNUSED: value }), PATIENCE);
  }

  #until(check: (fn: any) => unknown) {
    return this.#ns.waitFor(this.name, check, PATIENCE);
  }
}

function isReconciling({ type, status }: any): boolean {
  return type === 'Reconciling' && status === 'True';
}
