import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const onSandbox = { globalSetup: 'test/support/global-setup.ts', testTimeout: 420_000, hookTimeout: 240_000 };

// The groups run in order, so disruptive tests have the sandbox to themselves.
const projects = [
  { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 30_000, maxWorkers: 2 },
  {
    name: 'workflow',
    include: ['test/workflow/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 90_000,
    maxWorkers: 2,
  },
  { name: 'e2e', include: ['test/e2e/*.test.ts'], ...onSandbox, maxWorkers: 3, maxConcurrency: 3 },
  { name: 'disruptive', include: ['test/e2e/disruptive/*.test.ts'], ...onSandbox, maxWorkers: 1 },
];

const root = fileURLToPath(new URL('..', import.meta.url));

export default defineConfig({
  root,
  test: {
    projects: projects.map((project, groupOrder) => ({ root, test: { ...project, sequence: { groupOrder } } })),
  },
});
