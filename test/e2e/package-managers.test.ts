import { BUILD_ONLY, buildLog, released, server, topLayer } from '../support/building/index.ts';
import { describe, expect, test } from '../support/index.ts';

const INTEGRITY = 'sha512-6FlzubTLZG3J2a/NVCAleEhjzq5oxgHyaCU9yYXvcLsvoVaHJq/s5xXI6/XXP6tz7R9xAOtHnSO/tXtF3WRTlA==';

const PNPM_LOCK = `lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      ms: { specifier: ^2.0.0, version: 2.1.3 }
packages:
  ms@2.1.3:
    resolution: { integrity: ${INTEGRITY} }
snapshots:
  ms@2.1.3: {}
`;

const YARN_1_LOCK = `# yarn lockfile v1

ms@^2.0.0:
  version "2.1.3"
  integrity ${INTEGRITY}
`;

const YARN_4_LOCK = `__metadata:
  version: 8

"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
  dependencies:
    ms: "npm:^2.0.0"
  languageName: unknown
  linkType: soft

"ms@npm:^2.0.0":
  version: 2.1.2
  resolution: "ms@npm:2.1.2"
  languageName: node
  linkType: hard
`;

describe.concurrent('the lock file picks the package manager', () => {
  test.for([
    ['pnpm', { 'pnpm-lock.yaml': PNPM_LOCK }, /using pnpm/, '2.1.3'],
    ['Yarn 1', { 'yarn.lock': YARN_1_LOCK }, /yarn install v1/, '2.1.3'],
    ['Yarn 4', { 'yarn.lock': YARN_4_LOCK }, /YN0000/, '2.1.2'],
  ] as const)('%s', async ([, lock, mark, version], { ns }) => {
    const manifest = JSON.stringify({ name: 'app', dependencies: { ms: '^2.0.0' } });
    const inline = { ...server("require('ms')(1000)"), ...lock, 'package.json': manifest };
    await ns.applyFunction('app', { source: { inline }, ...BUILD_ONLY });
    const { status } = await released(ns, 'app');

    expect(await buildLog(ns, 'app', 1)).toMatch(mark);
    const files = Object.values(await topLayer(status.image, 2));
    expect(files.map(({ name }) => name.replace(/\/$/, ''))).toContain('app/node_modules/ms');
    const installed = files.find(({ name }) => name.endsWith('node_modules/ms/package.json'));
    expect(JSON.parse(installed?.text).version).toBe(version);
  });
});
