import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readCargoLock } from '../../../lib/build/locks/cargo.ts';
import { lockedFor } from '../../../lib/build/locks/lock.ts';
import { KNATIVE_PROBES } from '../../../lib/support/probes.ts';
import { fingerprint, projectOf, type Texts } from './support.ts';

const crate = (name: string, ...more: string[]) => ['[package]', `name = "${name}"`, ...more].join('\n');
const app = (...more: string[]) => ({ 'Cargo.toml': crate('app', ...more), 'src/main.rs': '' });
const SOURCE = 'registry+https://crates.test';

function locked(name: string, version: string, dependencies: string[] = [], source?: string): string {
  const origin = source ? `source = "${source}"\n` : '';
  return `[[package]]\nname = "${name}"\nversion = "${version}"\n${origin}dependencies = ${JSON.stringify(dependencies)}\n`;
}

describe('the version', () => {
  test.each<[string, Texts, string]>([
    ['nothing', app(), '1'],
    ['a minimum', app('rust-version = "1.70"'), '1'],
    ['rust-toolchain.toml', { ...app(), 'rust-toolchain.toml': '[toolchain]\nchannel = "1.85"' }, '1.85'],
    ['a plain rust-toolchain', { ...app(), 'rust-toolchain': '1.84.1-x86_64-unknown-linux-gnu\r\n' }, '1.84.1'],
    ['TOML in rust-toolchain', { ...app(), 'rust-toolchain': '[toolchain]\nchannel = "stable"' }, '1'],
    ['.tool-versions', { ...app(), '.tool-versions': 'rust 1.83.0' }, '1.83.0'],
    ['mise', { ...app(), 'mise.toml': '[tools]\nrust = { version = "1.90" }' }, '1.90'],
  ])('from %s', async (_, files, version) => {
    expect((await projectOf(files)).recipe.images.build).toBe(`rust:${version}-bookworm`);
  });

  test('a nightly stalls by name, unless build.version replaces it', async () => {
    const files = { ...app(), 'rust-toolchain': 'nightly-2025-01-01' };
    await expect(projectOf(files)).rejects.toThrow('rust-toolchain asks for the toolchain "nightly-2025-01-01"');
    expect((await projectOf(files, { version: '1.90' })).detected.version?.value).toBe('1.90');
  });

  test('a pin below rust-version stalls', async () => {
    const files = { ...app('rust-version = "1.85"'), 'rust-toolchain': '1.80' };
    await expect(projectOf(files)).rejects.toThrow(
      'rust-toolchain asks for 1.80 and Cargo.toml asks for 1.85 or later',
    );
  });
});

describe('what runs', () => {
  const two = { ...app(), 'src/bin/migrate/main.rs': '' };
  const virtual = {
    'Cargo.toml': '[workspace]\nmembers = ["crates/*"]',
    'crates/api/Cargo.toml': crate('api'),
    'crates/api/src/main.rs': '',
    'crates/lib/Cargo.toml': crate('lib'),
    'crates/lib/src/lib.rs': '',
  };
  const withTool = { ...virtual, 'crates/tool/Cargo.toml': crate('tool'), 'crates/tool/src/main.rs': '' };

  test.each<[string, Texts, string, string?]>([
    ['the only program', app(), 'target/release/app'],
    ['a renamed main.rs', app('[[bin]]', 'name = "serve"', 'path = "./src/main.rs"'), 'target/release/serve'],
    [
      'required features',
      app('[[bin]]', 'name = "app"', 'required-features = ["web"]'),
      'target/release/app',
      ' --features web',
    ],
    ['default-run', { ...two, ...app('default-run = "migrate"') }, 'target/release/migrate'],
    ['a Procfile', { ...two, Procfile: 'web: migrate && ./target/release/app' }, 'migrate && ./target/release/app'],
    [
      'cargo run',
      { ...two, Procfile: 'web: cargo run --release --bin=app -- -p $PORT' },
      'target/release/app -p $PORT',
    ],
    ['a lock file', { ...app(), 'Cargo.lock': '' }, 'target/release/app', ' --locked'],
    ["a workspace's only program", virtual, 'target/release/api', ' -p api'],
    [
      'default-members',
      { ...withTool, 'Cargo.toml': `${virtual['Cargo.toml']}\ndefault-members = ["crates/tool"]` },
      'target/release/tool',
      ' -p tool',
    ],
    ["a workspace's Procfile", { ...withTool, Procfile: 'web: target/release/api' }, 'target/release/api', ' -p api'],
  ])('%s', async (_, files, start, flags = '') => {
    const { detected } = await projectOf(files);
    expect([detected.start?.value, detected.build?.value]).toEqual([start, `cargo build --release${flags}`]);
  });

  test.each<[Texts, string]>([
    [two, 'several programs (app, migrate): set default-run'],
    [withTool, 'several programs (api, tool): set source.git.path'],
    [{ 'Cargo.toml': crate('lib'), 'src/lib.rs': '' }, 'has no program'],
    [{ ...app(), Procfile: 'web: cargo run --example demo' }, 'the image has no Cargo'],
    [app('[dependencies]', 'lib = { path = "../lib" }'), 'outside the repository'],
    [app('[dependencies]', 'lib = { path = "lib" }'), 'depends on "lib", which has no Cargo.toml'],
    [{ 'Cargo.toml': '[package' }, 'Cargo.toml is not valid'],
  ])('stalls with a cause (%#)', async (files, message) => {
    await expect(projectOf(files)).rejects.toThrow(message);
  });

  test("only Knative's template gets its probes", async () => {
    const template = {
      ...app('[dependencies]', 'cloudevents-sdk = "0.8"'),
      'src/main.rs': '"/health/{_:(readiness|liveness)}"',
    };
    expect((await projectOf(template)).recipe).toMatchObject({ probes: KNATIVE_PROBES, format: 'cloudevent' });
    expect((await projectOf(app())).recipe.probes).toBeUndefined();
  });

  test('a committed target folder takes no part', async () => {
    const project = await projectOf({ ...app(), 'target/release/app': 'old' });
    expect([project.includes('target/release/app'), project.includes('src/main.rs')]).toEqual([false, true]);
  });
});

describe('a workspace', () => {
  const root = (more = '') => `[workspace]\nmembers = ["*"]\n[workspace.dependencies]\nlib = { path = "lib" }\n${more}`;
  const lock = (itoa: string, ryu: string) =>
    locked('api', '1', ['lib']) +
    locked('lib', '1', ['itoa']) +
    locked('other', '1', ['ryu']) +
    locked('itoa', itoa, [], SOURCE) +
    locked('ryu', ryu, [], SOURCE);
  const files = {
    'Cargo.toml': root(),
    'Cargo.lock': lock('1', '1'),
    'api/Cargo.toml': crate(
      'api',
      '[target."cfg(unix)".dependencies]',
      'lib.workspace = true',
      '[dev-dependencies]',
      'other.path = "../other"',
    ),
    'api/src/main.rs': '',
    'lib/Cargo.toml': crate('lib'),
    'lib/build.rs': 'compile("../proto")',
    'proto/shop.proto': '',
    'other/Cargo.toml': crate('other'),
    'other/src/main.rs': '',
  };

  test.each<[string, Texts, boolean]>([
    ['a library', { 'lib/src/lib.rs': '' }, true],
    ['a folder that a build script names', { 'proto/shop.proto': 'new' }, true],
    ["a library's locked dependency", { 'Cargo.lock': lock('2', '1') }, true],
    ['the release profile', { 'Cargo.toml': root('[profile.release]\nlto = true') }, true],
    ["Cargo's configuration", { '.cargo/config.toml': '' }, true],
    ['another member', { 'other/src/main.rs': 'new', 'other/Cargo.toml': crate('other', '# new') }, false],
    ["another member's dependency", { 'Cargo.lock': lock('1', '2'), 'Cargo.toml': root('ryu = "2"') }, false],
  ])('a change to %s', async (_, change, releases) => {
    const changed = await fingerprint({ ...files, ...change }, { path: 'api' });
    expect(changed !== (await fingerprint(files, { path: 'api' }))).toBe(releases);
  });

  test('an excluded crate has its own lock file, and its path dependencies', async () => {
    const { detected } = await projectOf(
      {
        ...files,
        'Cargo.toml': '[workspace]\nexclude = ["api"]',
        'api/Cargo.toml': crate('api', '[dependencies]', 'lib.path = "../lib"'),
        'api/Cargo.lock': '',
      },
      { path: 'api' },
    );
    expect([detected.manager?.from, detected.workspace?.value]).toEqual(['api/Cargo.lock', 'api, lib, proto']);
  });
});

test('Cargo.lock gives a member just what it depends on, however that is spelled', () => {
  const entry = fc.record({
    name: fc.constantFrom('a', 'b'),
    version: fc.constantFrom('1', '2'),
    source: fc.constantFrom(SOURCE, 'git+https://git.test/x#abc'),
    used: fc.boolean(),
  });
  const entries = fc.uniqueArray(entry, { selector: ({ name, version, source }) => name + version + source });
  fc.assert(
    fc.property(entries, (all) => {
      const used = all.filter((one) => one.used);
      const spellings = used.map(({ name, version, source }) => {
        const namesakes = all.filter((one) => one.name === name);
        if (namesakes.length === 1) return name;
        return namesakes.filter((one) => one.version === version).length === 1
          ? `${name} ${version}`
          : `${name} ${version} (${source.split('#')[0]})`;
      });
      const text =
        locked('app', '1', spellings) +
        all.map(({ name, version, source }) => locked(name, version, [], source)).join('');
      expect(
        lockedFor(readCargoLock(text), { format: 'cargo', path: '', members: ['app'], development: false }),
      ).toEqual(['app 1', ...used.map(({ name, version, source }) => `${name} ${version} ${source}`)].sort());
    }),
    { seed: 13 },
  );
});
