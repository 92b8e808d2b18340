import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { limits } from '../../activities/support/limits.ts';
import { call, crane, describe, expect, Repo, runInCluster, system, test } from '../support/index.ts';
import { witnessFiles } from '../support/witness.ts';

const MB = 1_000_000;
/** Builds queue for a slot with those of other tests. */
const patience = { timeout: 480_000 };
const deploy = { enabled: false };
const inline = (files: object) => ({ source: { inline: { ...witnessFiles, ...files } }, deploy });

async function residentBytes(podIP: string): Promise<number> {
  const { body } = await call(`http://${podIP}:8081/metrics`, { timeout: 60_000 });
  return Number(/^\w*process_resident_memory_bytes\S* (\S+)$/m.exec(body)?.[1]);
}

/** The most that any git or crane process in the operator's container has held. */
async function largestTool(): Promise<number> {
  const script = 'grep -hsE "^(Name|VmHWM):" /proc/[0-9]*/status; true';
  const listing = await system.kubectl('exec', 'deployment/funcflow', '--', 'sh', '-c', script);
  const peaks = [...listing.matchAll(/^Name:\s+(?:git|crane).*\nVmHWM:\s+(\d+)/gm)];
  return Math.max(0, ...peaks.map(([, kilobytes]) => Number(kilobytes) * 1024));
}

describe.concurrent('limits', patience, () => {
  test('a source past a limit is refused at the first attempt, with no Job, and its neighbour carries on', async ({
    ns,
  }) => {
    const refusals = {
      inline: [{ big: 'x'.repeat(limits.inlineSize) }, 'source.inline is over the limit of 0.5 MiB'],
      'func-yaml': [{ 'func.yaml': `name: ${'x'.repeat(256 * 1024)}` }, 'func.yaml is over 256 KiB'],
      nesting: [{ 'func.yaml': `a: ${'['.repeat(100)}${']'.repeat(100)}` }, 'nested too deeply'],
    } as const;
    for (const [name, [files]] of Object.entries(refusals)) await ns.applyFunction(name, inline(files));
    await ns.applyFunction('neighbour', inline({}));
    const tooMany = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`file-${n}`, '']));
    await expect(ns.applyFunction('many', inline(tooMany))).rejects.toThrow(/at most 200/);

    for (const [name, [, message]] of Object.entries(refusals)) {
      const { status } = await ns.waitForPhase(name, 'Failed', patience);
      expect(status.message).toContain(message);
      expect(status.attempt.attempts ?? 1).toBeLessThanOrEqual(1);
    }
    await ns.waitForPhase('neighbour', 'Built', patience);
    expect(await ns.list('Job')).toEqual([]);
  });

  test('a flood of output that ends in 47 KB of compiler errors gives a short message and a bounded log', async ({
    ns,
  }) => {
    const compiler = `for (let n = 1; n <= 2000; n++) console.log('compiling '.repeat(20));
      for (let n = 1; n <= 470; n++) console.log(('error ' + n + ': ').padEnd(99, 'x'));
      process.exitCode = 2;`;
    const manifest = JSON.stringify({ scripts: { build: 'node compiler.js' } });
    await ns.applyFunction('app', inline({ 'compiler.js': compiler, 'package.json': manifest }));
    const { status } = await ns.waitForPhase('app', 'Failed', patience);
    expect(status.message).toMatch(/exited with code 2.*funcflow logs --build app/);
    expect(JSON.stringify(status)).toContain('error 470: ');
    for (const { message } of [status, ...status.conditions]) expect(message.length).toBeLessThan(2000);
    const [{ data } = {}] = await ns.list('ControllerRevision', 'funcflow.dev/role=log');
    expect(data.log).toContain('error 1: ');
    expect(data.log.length).toBeGreaterThan(limits.buildLog - 1000);
    expect(data.log.length).toBeLessThanOrEqual(limits.buildLog);
  });

  test("a 500 MB source streams into its image without the operator's memory growing with it", async ({ ns }) => {
    const repo = await Repo.create(witnessFiles);
    repo.write({ 'data.bin': '' });
    truncateSync(join(repo.dir, 'data.bin'), 500 * MB);
    await repo.commit();
    const [pod] = await system.list('Pod', 'app.kubernetes.io/name=funcflow');
    const before = await residentBytes(pod?.status.podIP);

    await ns.applyFunction('app', { source: { git: { url: repo.url } }, deploy });
    const built = ns.waitForPhase('app', 'Built', patience);
    let [peak, tool] = [before, 0];
    while (!(await Promise.race([built, sleep(200)]))) {
      peak = Math.max(peak, await residentBytes(pod?.status.podIP));
      tool = Math.max(tool, await largestTool());
    }

    console.info('Resident MB:', { before: before / MB, peak: peak / MB, largestTool: tool / MB });
    expect(tool).toBeGreaterThan(0);
    expect(tool).toBeLessThan(250 * MB);
    expect(peak - before).toBeLessThan(250 * MB);
    const { image } = (await built).status;
    const { digest } = JSON.parse(await crane('manifest', '--insecure', image)).layers.at(-1);
    const listing = 'crane blob --insecure "$0" | tar -tvz';
    const { stdout } = await runInCluster(['sh', '-c', listing, `${image.split('@')[0]}@${digest}`]);
    expect(stdout).toMatch(/ 500000000 .* app\/data\.bin$/m);
  });
});
