/**
 * A Function's life around the real decision. The model plays the user, the repository, the pods and the steps, and
 * keeps its own record of what has served, which never looks at a Release's links.
 */
import { expect } from 'vitest';
import { functionSchema } from '../../../crds/function.ts';
import { bakeMilliseconds } from '../../../lib/release/bake.ts';
import { pollBasis } from '../../../lib/release/changes.ts';
import { decide } from '../../../lib/release/decide.ts';
import { functionStatusOf } from '../../../lib/release/function-status.ts';
import { artifactOf, reusableRelease } from '../../../lib/release/history.ts';
import { readinessOf } from '../../../lib/release/readiness.ts';
import { afterStep, ended, isStage } from '../../../lib/release/steps.ts';

const NOW = '2030-01-01T00:00:00.000Z';

function frozen<T>(value: T): T {
  if (value && typeof value === 'object' && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

const stored = <T>(value: T): T => frozen(JSON.parse(JSON.stringify(value)));

export class Model {
  wish = { env: 0, replicas: 1, gitSecret: 0, registrySecret: 0, revision: 0, suspend: false };
  secret = 0;
  tree = 't0';
  releases: any[] = [];
  status: any = { observedGeneration: -1, sequence: 0 };
  ignored?: string;
  /** Every Release that was made, with what was serving at that moment. */
  made: { spec: any; status: any; serving?: any }[] = [];
  /** What has served and was not turned down, oldest first. */
  served: string[] = [];
  readonly dead = new Set<string>();
  /** Fields that a later version's CRD defaults, and that this version does not know. */
  laterDefaults = {};
  #cacheGeneration = 0;
  #ids = 0;

  constructor() {
    this.settle();
  }

  get fn(): any {
    const { env, replicas, gitSecret, registrySecret, revision, suspend } = this.wish;
    const git = { url: 'https://git.test/a.git', revision: `r${revision}`, secretRef: { name: `git-${gitSecret}` } };
    const deploy = { replicas, env: [{ name: 'A', value: `${env}` }], envFrom: [{ secretRef: { name: 'values' } }] };
    const build = { secretRef: { name: `registry-${registrySecret}` } };
    const { spec } = functionSchema.parse({ spec: { source: { git }, build, deploy, invoke: {}, suspend } });
    const metadata = { namespace: 'n', name: 'f', uid: 'uid', generation: 1 };
    return { metadata, spec: { ...spec, deploy: { ...spec.deploy, ...this.laterDefaults } }, status: this.status };
  }

  get serving(): any {
    return this.releases.find(({ status }) => status.weight === 100);
  }

  /** What a caller gets: the image, and the setting that it runs with. */
  get answer(): string | undefined {
    return this.serving && `${this.serving.status.image} ${this.serving.spec.deploy.env[0].value}`;
  }

  situation(head?: any): any {
    const health = this.releases
      .filter(({ status }) => status.workload)
      .map(({ spec, status }) => {
        const [wanted, dead] = [this.wish.replicas, this.dead.has(status.workload)];
        return [spec.number, { wanted, replicas: wanted, readyReplicas: dead ? 0 : wanted, crashes: dead ? 1 : 0 }];
      });
    const inputs = { 'Secret/values': `${this.secret}` };
    return stored({ fn: this.fn, releases: this.releases, now: NOW, inputs, health: Object.fromEntries(health), head });
  }

  settle(command?: any, head?: any): this {
    for (let round = 0; ; round++) {
      expect(round).toBeLessThan(10);
      const situation = this.situation(head);
      const { actions, answer } = decide(situation, command);
      if (answer) [command, this.ignored] = [undefined, answer.ignored];
      else if (actions.length === 0) {
        this.status = functionStatusOf(situation, readinessOf(situation, {}));
        return this;
      }
      const before = this.serving;
      for (const action of actions) this.#apply(action);
      if (this.serving?.spec.number !== before?.spec.number) this.#trafficWentBack(before);
    }
  }

  edit(change: Partial<Model['wish']>): this {
    Object.assign(this.wish, change);
    return this.settle().poll();
  }

  rotateSecret(): this {
    this.secret++;
    return this.settle();
  }

  commit(tree = `t${++this.#ids}`): this {
    this.tree = tree;
    return this.poll();
  }

  poll(): this {
    const basis = pollBasis(this.fn, this.releases);
    return basis ? this.settle(undefined, { commit: this.tree, tree: this.tree, basis }) : this;
  }

  signal(name: string, argument?: string): this {
    return this.settle({ name, argument, id: `${++this.#ids}` }).poll();
  }

  crash(): this {
    if (this.serving) this.dead.add(this.serving.status.workload);
    return this.settle();
  }

  /** A later version: the Function's CRD gains a default, and stored Releases lack one that today's has. */
  upgrade(): this {
    this.laterDefaults = { ...this.laterDefaults, [`added${++this.#ids}`]: true };
    this.releases = this.releases.map((one) => ({
      ...one,
      spec: { ...one.spec, build: { ...one.spec.build, timeout: undefined } },
    }));
    return this.settle();
  }

  /** Runs one step of the newest unfinished release, or its undo. */
  step(well = true, release = this.releases.find(({ status }) => !status.finishedAt)): this {
    if (!release) return this;
    const { outcome, step } = release.status;
    if (outcome) this.#update(release, ended(outcome, NOW));
    else if (!well && isStage(step))
      this.#update(release, { outcome: 'Failed', reason: 'Broken', message: 'no', weight: 0 });
    else {
      const status = { ...release.status, ...this.#work(release) };
      this.#update(release, { ...status, ...afterStep({ spec: release.spec, status }, NOW) });
    }
    return this.settle().poll();
  }

  /** Runs releases until only bakes are left, or with `bakes` until all have ended. Each fails at `failAt`. */
  finish({ failAt = '', bakes = true } = {}): this {
    for (let steps = 0; ; steps++) {
      expect(steps).toBeLessThan(200);
      const next = this.releases.find(
        ({ status }) => !status.finishedAt && (bakes || status.outcome || status.step !== 'bake'),
      );
      if (!next) return this;
      this.step(next.status.step !== failAt, next);
    }
  }

  #work(release: any): object {
    const { spec, status } = release;
    if (status.step === 'clone') {
      const tree = status.tree ?? this.tree;
      const built = !spec.rebuild && reusableRelease([this.serving], spec, tree);
      return built ? artifactOf(built) : { tree, commit: tree };
    }
    if (status.step === 'push') {
      // A rebuild replaces what is cached, whether or not its release succeeds.
      if (spec.rebuild) this.#cacheGeneration++;
      const image = `${spec.source.git.revision}/${status.tree}/${this.#cacheGeneration}`;
      return { image, artifact: { image, nonRoot: true, settings: {} } };
    }
    if (status.step === 'deploy')
      return { workload: `w${spec.number}`, crashes: 0, config: { 'Secret/values': `${this.secret}` } };
    if (status.step === 'promote') {
      this.#noteServed(release);
      return {
        weight: 100,
        promotedAt: NOW,
        bakeUntil: bakeMilliseconds(this.fn, release, this.serving) > 0 ? NOW : undefined,
      };
    }
    if (status.step === 'retire')
      for (const older of this.releases) if (older.spec.number < spec.number) this.#update(older, { weight: 0 });
    return {};
  }

  #noteServed({ spec, status }: any): void {
    const answer = `${status.image} ${spec.deploy.env[0].value}`;
    if (spec.hold) this.served.length = this.served.lastIndexOf(answer) + 1;
    if (this.served.at(-1) !== answer) this.served.push(answer);
  }

  /** The decision itself moves traffic only backwards, and only to pods that passed their gate and are ready. */
  #trafficWentBack(from: any): void {
    const { spec, status } = this.serving ?? {};
    expect(spec?.number).toBeLessThan(from.spec.number);
    expect(status.steps.map(({ name }: any) => name)).toContain('invoke');
    expect(this.dead.has(status.workload) && this.wish.replicas > 0).toBe(false);
    this.served.length = this.served.lastIndexOf(this.answer!) + 1;
  }

  #update({ spec }: any, change: object): void {
    this.releases = this.releases.map((one) =>
      one.spec.number === spec.number ? stored({ ...one, status: { ...one.status, ...change } }) : one,
    );
  }

  #apply(action: any): void {
    if (action.type === 'update') return this.#update(action.release, action.change);
    if (action.type === 'delete')
      return void (this.releases = this.releases.filter(({ spec }) => spec.number !== action.release.spec.number));
    const { spec, status } = stored(action);
    expect(status.weight).toBeUndefined();
    this.made.push({ spec, status, serving: this.serving });
    this.releases = [{ metadata: {}, spec, status }, ...this.releases];
  }
}
