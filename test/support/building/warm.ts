// Compares what a warm builder makes with a build from nothing.
import * as fc from 'fast-check';
import { crane, eventually, expect, Repo, run, runInCluster, type Files, type Namespace } from '../index.ts';
import { BUILD_ONLY, released, stalled } from './index.ts';

export interface Subject {
  start: Files;
  /** Each gives the files of a commit. */
  changes: Record<string, (step: number) => Files | Promise<Files>>;
  /** A commit whose build fails, and the one that takes it back. */
  broken: [Files, Files];
}

/** Each file below /app with its mode and hash, as a container would see them. */
export async function filesOf(image: string): Promise<string[]> {
  const list = `find app ! -name .package-lock.json \\( -type f -exec md5sum {} + \\) -o -true; find app -printf '%p %y %m %U:%G %l\\n'`;
  const script = `cd "$(mktemp -d)"; crane export "$0" - | tar -x app; (${list}) | sort; rm -rf "$PWD"`;
  return (await runInCluster(['sh', '-ec', script, image])).stdout.split('\n');
}

export async function builderOf(ns: Namespace, name: string): Promise<any> {
  return (await ns.list('Job', `funcflow.dev/function=${name}`))[0];
}

export async function untilCacheIsSaved(ns: Namespace, name: string, number: number): Promise<string> {
  const { image, cache } = (await ns.get('Release', `${name}-${number}`)).status;
  return eventually(() => crane('digest', '--full-ref', `${image.split('@')[0]}:${cache}`), { timeout: 180_000 });
}

/** Makes every kind of change in a seeded order, with a failed build and a lost builder among them. */
export async function expectWarmLikeCold(
  ns: Namespace,
  { start, changes, broken }: Subject,
  seed: number,
): Promise<void> {
  const repo = await Repo.create(start);
  const source = () => ({ git: { url: repo.url, revision: repo.head } });
  let number = 0;
  const apply = () => ns.applyFunction('warm', { source: source(), ...BUILD_ONLY }).then(() => ++number);
  let { image } = (await released(ns, 'warm', await apply())).status;
  const kinds = Object.keys(changes);
  const shuffled = (all: string[], offset: number) =>
    fc.sample(fc.shuffledSubarray(all, { minLength: all.length }), { seed: seed + offset, numRuns: 1 });
  const order = [...(await shuffled([...kinds, 'fail'], 0))[0], ...(await shuffled(kinds, 1))[0]];
  let reused = 0;
  for (const [step, kind] of order.entries()) {
    const builder = await builderOf(ns, 'warm');
    if (kind === 'fail') {
      await untilCacheIsSaved(ns, 'warm', number);
      await repo.commit(broken[0]);
      await stalled(ns, 'warm', await apply());
      expect(await builderOf(ns, 'warm')).toBeUndefined();
    }
    await repo.commit({ ...(kind === 'fail' ? broken[1] : await changes[kind](step)), 'step.txt': `${step}` });
    ({ image } = (await released(ns, 'warm', await apply())).status);
    if (builder && builder.metadata.uid === (await builderOf(ns, 'warm'))?.metadata.uid) reused++;
  }
  await ns.applyFunction('cold', { source: source(), ...BUILD_ONLY });
  const cold = (await released(ns, 'cold')).status.image;
  expect(await filesOf(image), order.join(', ')).toEqual(await filesOf(cold));
  expect(reused).toBeGreaterThanOrEqual(order.length - 2);
}

/** An npm project with development packages, whose build writes into its install. */
export async function npmSubject(): Promise<Subject> {
  const { dir } = await Repo.create();
  const BUILD = `mkdir -p out node_modules/.made && cp src/* out && ls node_modules node_modules/.made >out/seen && touch node_modules/.made/$(cat step.txt) && [ ! -e broken ]`;
  let dependencies: Record<string, string> = { ms: '2.0.0', debug: '2.6.9', qs: '6.11.0', 'is-number': '7.0.0' };
  let devDependencies = { 'left-pad': '1.3.0' } as Record<string, string>;
  async function manifests(): Promise<Files> {
    const manifest = JSON.stringify({ name: 'app', scripts: { build: BUILD }, dependencies, devDependencies });
    const script = 'cat >package.json; npm install --package-lock-only --no-audit --no-fund >&2; cat package-lock.json';
    return {
      'package.json': manifest,
      'package-lock.json': (await run(['sh', '-ec', script], { cwd: dir, input: manifest })).stdout,
    };
  }
  const toggled = (list: Record<string, string>, name: string, version: string) => {
    const { [name]: present, ...rest } = list;
    return present ? rest : { ...rest, [name]: version };
  };
  let last = 'src/first.js';
  return {
    start: { ...(await manifests()), 'server.js': '', [last]: '', 'step.txt': 'start' },
    changes: {
      rename(step) {
        const files = { [last]: null, [`src/${step}.js`]: `${step}` };
        last = `src/${step}.js`;
        return files;
      },
      // Another ms than debug's own makes npm nest a copy, and later take it away.
      upgrade: (step) => (
        (dependencies = { ...dependencies, ms: dependencies.ms === '2.0.0' ? `2.1.${step % 4}` : '2.0.0' }),
        manifests()
      ),
      remove: () => (
        (dependencies = toggled(dependencies, Object.hasOwn(dependencies, 'is-number') ? 'is-number' : 'debug', '')),
        manifests()
      ),
      develop: () => ((devDependencies = toggled(devDependencies, 'is-odd', '3.0.1')), manifests()),
    },
    broken: [{ broken: '' }, { broken: null }],
  };
}
