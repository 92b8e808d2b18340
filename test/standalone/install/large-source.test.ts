// It disrupts nothing, but runs alone: other tests' Functions would add to the memory that it measures.
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, crane, expect, Repo, runInCluster, system, test } from '../../support/index.ts';
import { witnessFiles } from '../../support/witness.ts';

const MB = 1_000_000;
const patience = { timeout: 600_000 };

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

test(
  "a 500 MB source streams into its image without the operator's memory growing with it",
  patience,
  async ({ ns }) => {
    const repo = await Repo.create(witnessFiles);
    repo.write({ 'data.bin': '' });
    truncateSync(join(repo.dir, 'data.bin'), 500 * MB);
    await repo.commit();
    const [pod] = await system.list('Pod', 'app.kubernetes.io/name=funcflow');
    const before = await residentBytes(pod?.status.podIP);

    await ns.applyFunction('app', { source: { git: { url: repo.url } }, deploy: { enabled: false } });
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
  },
);
