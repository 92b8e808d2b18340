import { existsSync, readdirSync } from 'node:fs';
import { cachePath } from '../../src/bootstrap/toolchain.js';
import { remove } from '../../src/sandbox/host/lifecycle.ts';
import { Sandbox } from '../../src/sandbox/instance.ts';
import { up } from '../../src/sandbox/up.ts';

/** Gives the run a sandbox of its own and removes it afterwards, unless FUNCFLOW_TEST_SANDBOX names a running one. */
export default async function setup(): Promise<(() => Promise<void>) | undefined> {
  // Each project calls this, and the second finds the sandbox of the first.
  if (process.env.FUNCFLOW_TEST_SANDBOX) {
    new Sandbox(process.env.FUNCFLOW_TEST_SANDBOX).assertRunning();
    return;
  }
  await removeAbandoned();
  const sandbox = new Sandbox(`test-run-${process.pid}`);
  try {
    await up(sandbox);
  } catch (error) {
    await remove(sandbox);
    throw error;
  }
  process.env.FUNCFLOW_TEST_SANDBOX = sandbox.name;
  return () => remove(sandbox);
}

/** A run that was killed could not remove its sandbox. */
async function removeAbandoned(): Promise<void> {
  const folder = cachePath('sandboxes');
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const owner = /^test-run-(\d+)$/.exec(name)?.[1];
    if (owner && !existsSync(`/proc/${owner}`)) await remove(new Sandbox(name));
  }
}
