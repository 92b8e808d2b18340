#!/usr/bin/env node
// The `funcflow` command. It loads nothing but the CLI, unless this Node is too old to run it.
const [major, minor] = process.versions.node.split('.').map(Number);

if (major > 22 || (major === 22 && minor >= 19)) {
  process.getBuiltinModule('node:module').enableCompileCache();
  await import(new URL('../../dist/cli.js', import.meta.url).href);
} else {
  const { ensureToolset, runInForeground } = await import('./toolchain.js');
  try {
    process.exitCode = runInForeground(`${ensureToolset('node')}/node`, process.argv.slice(1));
  } catch (error) {
    console.error(`funcflow needs Node 22.19 or later, and this is ${process.version}. ${error.message}`);
    process.exitCode = 1;
  }
}
