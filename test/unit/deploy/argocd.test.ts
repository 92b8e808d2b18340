import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { LuaFactory } from 'wasmoon';

const script = await readFile(new URL('../../../deploy/argocd/health.lua', import.meta.url), 'utf8');

async function health(status?: object): Promise<unknown> {
  const lua = await new LuaFactory().createEngine({ enableProxy: false });
  try {
    lua.global.set('obj', { metadata: { generation: 2 }, ...(status && { status }) });
    // Argo CD leaves these libraries closed unless it is told otherwise.
    return await lua.doString(`string, math, io = nil, nil, nil\n${script}`);
  } finally {
    lua.global.close();
  }
}

function status(phase: string, holds: string[], observedGeneration = 2) {
  const conditions = ['Ready', 'Available', 'Reconciling', 'Stalled'].map((type) => ({
    type,
    status: holds.includes(type) ? 'True' : 'False',
  }));
  return { observedGeneration, phase, message: `it is ${phase}`, conditions };
}

test.each([
  ['Ready', ['Ready', 'Available'], 'Healthy'],
  ['Built', ['Ready'], 'Healthy'],
  ['Succeeded', ['Ready'], 'Healthy'],
  ['Building', ['Available', 'Reconciling'], 'Progressing'],
  ['Failed', ['Available', 'Stalled'], 'Degraded'],
  ['Cancelled', ['Stalled'], 'Degraded'],
  ['Suspended', ['Ready', 'Available'], 'Suspended'],
])('%s with %j is %s', async (phase, holds, expected) => {
  expect(await health(status(phase, holds))).toEqual({ status: expected, message: `it is ${phase}` });
});

test.each([
  ['no status', undefined],
  ['the default status', { observedGeneration: -1 }],
  ['a status without conditions', { observedGeneration: 2 }],
  ['the success of an older spec', status('Ready', ['Ready'], 1)],
  ['the failure of an older spec', status('Failed', ['Stalled'], 1)],
])('%s is Progressing', async (_, given) => {
  expect(await health(given)).toMatchObject({ status: 'Progressing' });
});
