/** `npm run check -- faults` runs one round of the faults on one seed. `npm run faults` sets FAULT_SEEDS and FAULT_COUNT higher. */
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { crash, faultsFor } from '../faults/faults.ts';
import { Fleet, type Pick } from '../faults/fleet.ts';
import { Holder } from '../faults/holders.ts';
import { expectConverged } from '../faults/verdict.ts';
import { useDefaultKubeProxy } from '../support/default-proxy.ts';
import { eventually, expect, test } from '../support/index.ts';
import { operatorIsReady, wipeTemporal } from '../support/operator.ts';

useDefaultKubeProxy();

const seeds = (process.env.FAULT_SEEDS ?? '1').split(',').map(Number);
const count = Number(process.env.FAULT_COUNT ?? 10);

async function picker(seed: number): Promise<Pick> {
  const numbers = await fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 10_000 });
  return (choices) => choices[numbers.pop()! % choices.length];
}

test.for(seeds)('twenty Functions converge after faults, with seed %i', { timeout: 900_000 }, async (seed, { ns }) => {
  // An API server that has just started may not list its CRDs yet. Kubernetes then removes a namespace that it is
  // deleting without its Functions, and nobody can write to those again.
  const terminating = async () => (await ns.list('Namespace')).filter(({ metadata }) => metadata.deletionTimestamp);
  await eventually(async () => expect(await terminating()).toEqual([]), { timeout: 240_000 });
  const started = Date.now();
  const pick = await picker(seed);
  const fleet = new Fleet(ns, pick);
  const faults = faultsFor(fleet, pick);
  const finished = new AbortController();
  await fleet.create();
  const calling = fleet.callUntil(AbortSignal.any([finished.signal, AbortSignal.timeout(900_000)]));
  const holders = [new Holder(ns, 'rollback'), new Holder(ns, 'cancel')];
  const calmed = new AbortController();
  const holding = Promise.all(holders.map((holder) => holder.run(calmed.signal)));
  // It is awaited after the faults.
  holding.catch(() => {});
  const done: Record<string, number> = {};
  const log: string[] = [];
  try {
    await eventually(() => fleet.members.filter(({ address }) => address).length >= 10, { timeout: 120_000 });
    // Each round has every fault once, in a random order. Only one in three kills the API server: more often, and
    // Kubernetes' own controllers back off for so long that no release gets far enough to be hurt.
    let round: string[] = [];
    let rounds = 0;
    for (let injected = 0; injected < count;) {
      if (round.length === 0) {
        round = Object.keys(faults).filter((name) => name !== 'kill the API server' || rounds % 3 === 0);
        rounds++;
      }
      const [name] = round.splice(round.indexOf(pick(round)), 1);
      await fleet.change();
      await fleet.change();
      await sleep(pick([0, 300, 1000]));
      if ((await faults[name]()) === false) continue;
      log.push(`${new Date().toISOString()} ${name}`);
      done[name] = (done[name] ?? 0) + 1;
      injected++;
    }
    const calm = Date.now();
    calmed.abort();
    await holding;
    // Whatever the order of the faults, both holds are in force at one wipe.
    expect(await crash('temporal', wipeTemporal)).not.toBe(false);
    await operatorIsReady();
    const names = holders.map(({ name }) => name);
    await eventually(() => expectConverged(fleet, names), { timeout: 300_000, interval: 1000 });
    for (const holder of holders) await holder.expectHeld();
    const seconds = (since: number) => Math.round((Date.now() - since) / 1000);
    console.log(
      JSON.stringify({
        seed,
        faults: done,
        changes: fleet.changes,
        holds: holders.map(({ holds }) => holds),
        requests: fleet.requests,
        seconds: seconds(started),
        secondsToConverge: seconds(calm),
      }),
    );
  } finally {
    calmed.abort();
    finished.abort();
    await calling;
  }
  expect(fleet.wrongAnswers, [...log, ...fleet.wrongAnswers].sort().join('\n')).toEqual([]);
  expect(fleet.requests).toBeGreaterThan(100);
});
