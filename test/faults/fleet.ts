import { setTimeout as sleep } from 'node:timers/promises';
import { call, eventually, Repo, type Namespace } from '../support/index.ts';
import { server } from '../support/releases.ts';

export type Pick = <T>(choices: readonly T[]) => T;

/** What one Function should be, as its user last left it. */
export interface Member {
  name: string;
  exists: boolean;
  /** What its newest commit answers. A commit that starts with `bad` becomes ready, and fails its invoke. */
  text: string;
  suffix: string;
  scheduled: boolean;
  /** Its Service's address, once a request there has been answered. */
  address?: string;
}

const SIGNALS = ['retry', 'cancel', 'rollback', 'rebuild'];
/** These are called so seldom that they fall asleep in between. */
const SLEEPERS = ['f2', 'f3', 'f4'];
const CANARIES = ['f5', 'f6', 'f7'];
const CANARY = { steps: [{ weight: 50, pause: '1s' }], minRequests: 1, maxErrorPercent: 100 };
const SLOW_INSTALL = JSON.stringify({ scripts: { postinstall: 'sleep 2' } });

/** Twenty Functions in one repository, their users, and their callers. */
export class Fleet {
  readonly members: Member[] = Array.from({ length: 20 }, (_, index) => ({
    name: `f${index}`,
    exists: true,
    text: 'good-0',
    suffix: '',
    scheduled: index < 2,
  }));
  readonly wrongAnswers: string[] = [];
  requests = 0;
  changes = 0;
  /** A killed router takes its connections with it, and gets new ones until Kubernetes has noticed. */
  routerKilledAt = 0;
  readonly ns: Namespace;
  readonly #pick: Pick;
  readonly #waking: Promise<void>[] = [];
  #repo!: Repo;

  constructor(ns: Namespace, pick: Pick) {
    this.ns = ns;
    this.#pick = pick;
  }

  /** These run a build for every commit. */
  get building(): Member[] {
    return this.members.slice(-2);
  }

  async create() {
    const files = this.members.map(({ name, text }) => [`${name}/server.js`, server(text)]);
    this.#repo = await Repo.create(
      Object.fromEntries([...files, ...this.building.map(({ name }) => [`${name}/package.json`, SLOW_INSTALL])]),
    );
    for (const member of this.members) await this.#apply(member);
  }

  async change() {
    const member = this.#pick(this.members);
    const kind = member.exists
      ? this.#pick(['edit', 'edit', 'commit', 'commit', 'bad commit', 'signal', 'signal', 'delete'])
      : 'create';
    const mark = ++this.changes;
    if (kind.endsWith('commit')) return this.commit(member, kind === 'commit' ? 'good' : 'bad');
    if (kind === 'signal') {
      const annotations = { [`funcflow.dev/${this.#pick(SIGNALS)}`]: `${mark}` };
      return void (await eventually(() => this.ns.patch('Function', member.name, { metadata: { annotations } })));
    }
    if (kind === 'delete') {
      Object.assign(member, { exists: false, address: undefined });
      return void (await eventually(() => this.ns.delete('Function', member.name)));
    }
    // A namesake can be made only once the finalizer has let the old one go.
    if (kind === 'create' && (await eventually(() => this.ns.find('Function', member.name)))) return;
    Object.assign(member, {
      exists: true,
      suffix: `/${mark}`,
      scheduled: this.#pick([member.scheduled, member.scheduled, !member.scheduled]),
    });
    await this.#apply(member);
  }

  async commit(member: Member, quality: 'good' | 'bad') {
    member.text = `${quality}-${++this.changes}`;
    await this.#repo.commit({ [`${member.name}/server.js`]: server(member.text) });
  }

  /** Calls every serving Function in turn, on fresh connections, until the signal aborts. */
  async callUntil(signal: AbortSignal) {
    for (let round = 0; !signal.aborted; round++) {
      for (const member of this.members) {
        // A wake can outlast an outage of the API server, and the others must go on meanwhile.
        if (!SLEEPERS.includes(member.name)) await this.#call(member);
        else if (round % 12 === 0) this.#waking.push(this.#call(member));
        await sleep(20);
      }
    }
    await Promise.all(this.#waking);
  }

  async #call(member: Member) {
    if (!member.exists) return;
    const { address } = member;
    const started = Date.now();
    const service = address ? undefined : await this.ns.find('Service', member.name).catch(() => undefined);
    const host = address ?? service?.spec.clusterIP;
    if (!host) return;
    const { body } = await call(`http://${host}/`, {
      timeout: SLEEPERS.includes(member.name) ? 200_000 : address ? 10_000 : 500,
    }).catch((error) => ({
      body: `${error}`,
    }));
    const good = body.startsWith('good');
    if (address && address === member.address) this.requests++;
    const isRouted = [...SLEEPERS, ...CANARIES].includes(member.name);
    const metKilledRouter =
      isRouted &&
      started < this.routerKilledAt + 15_000 &&
      /ECONNRE|EHOSTUNREACH|TimeoutError|other side closed|EPIPE/.test(body);
    if (body.startsWith('bad') || (!good && !metKilledRouter && address && address === member.address)) {
      this.wrongAnswers.push(`${new Date().toISOString()} ${member.name}: ${body}`);
    }
    if (good && service) {
      // The Service may still be that of a deleted namesake.
      const fn = await this.ns.find('Function', member.name).catch(() => undefined);
      const current = fn?.metadata.uid === service.metadata.ownerReferences[0].uid && !fn?.metadata.deletionTimestamp;
      if (current && fn?.status.serving && member.exists) member.address = host;
    }
  }

  #apply({ name, suffix, scheduled }: Member) {
    return eventually(() =>
      this.ns.applyFunction(name, {
        source: { git: { url: this.#repo.url, path: name, interval: '2s' } },
        deploy: {
          env: [{ name: 'SUFFIX', value: suffix }],
          autoscale: SLEEPERS.includes(name) ? { min: 0, max: 1, idleAfter: '2s', holdTimeout: '3m' } : undefined,
        },
        invoke: { expect: { bodyContains: 'good' } },
        rollout: { bake: '10s', canary: CANARIES.includes(name) ? CANARY : undefined },
        schedules: scheduled ? [{ name: 'yearly', cron: '@yearly' }] : [],
      }),
    );
  }
}
