import { expect, test } from 'vitest';
import { ScriptedFunction, useTemporal } from './stage.ts';

useTemporal();

test('history and status stay bounded over 500 releases', { timeout: 300_000 }, async () => {
  const fn = await ScriptedFunction.start((fn) => (fn.spec.prebuilt = true));
  let longest = 0;
  for (let release = 1; release < 500; release++) {
    await fn.reaches('Ready');
    if (release % 5 === 0) longest = Math.max(longest, (await fn.handle.describe()).historyLength);
    await fn.edit();
  }
  await fn.reaches('Ready');
  expect(fn.status.serving).toBe(500);
  expect(fn.status.releases).toHaveLength(10);
  expect(longest).toBeLessThan(1200);
});
