import { limits } from '../../lib/support/limits.ts';
import { describe, expect, test } from '../support/index.ts';
import { witnessFiles } from '../support/witness.ts';

/** Builds queue for a slot with those of other tests. */
const patience = { timeout: 480_000 };
const inline = (files: object) => ({ source: { inline: { ...witnessFiles, ...files } }, deploy: { enabled: false } });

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
});
