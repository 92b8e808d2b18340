import { posix } from 'node:path';
import { terminal } from '../../../support/errors.ts';
import { KNATIVE_PROBES } from '../../../support/probes.ts';
import { lines, shellQuote, shellWords, userCommand } from '../../shell.ts';
import { entrypointFile, OUTPUT, type Context, type Recipe, type Runtime } from '../runtime.ts';
import { programOf, type Program } from './binaries.ts';
import { Crates, type Crate } from './crate.ts';
import { chooseRust } from './version.ts';
import { layoutOf } from './workspace.ts';

const EXPORTS = [
  'PATH="$PWD/target/release:$PATH" HOST="${HOST:-0.0.0.0}"',
  'ROCKET_ADDRESS="${ROCKET_ADDRESS:-0.0.0.0}" ROCKET_PORT="$PORT"',
  // The default base has no certificates, and one that has knows best.
  'SSL_CERT_FILE="${SSL_CERT_FILE:-$(ls /etc/ssl/certs/ca-certificates.crt 2>/dev/null || echo /app/.funcflow/ca-certificates.crt)}"',
];

function cargoCommand(own: Crate, { packages, features }: Program, isLocked: boolean): string {
  // In a workspace's root, Cargo would choose by `default-members`.
  const names = own.manifest.workspace ? packages.flatMap(({ manifest }) => manifest.package?.name ?? []) : [];
  return shellWords([
    ...['cargo', 'build', '--release'],
    ...(isLocked ? ['--locked'] : []),
    ...names.flatMap((name) => ['-p', name]),
    ...(features.length > 0 ? ['--features', features.join()] : []),
  ]);
}

/** Knative's templates have no func.yaml, and are told by their health route. */
async function knativeSettings(
  { files, format }: Context,
  { manifest }: Crate,
): Promise<Pick<Recipe, 'probes' | 'format'>> {
  if (!(await files.text('src/main.rs'))?.includes('"/health/{_:(readiness|liveness)}"')) return {};
  return {
    probes: KNATIVE_PROBES,
    format: format ?? ('cloudevents-sdk' in manifest.dependencies ? 'cloudevent' : undefined),
  };
}

async function scriptedCrates(needed: Crate[]): Promise<string[]> {
  const names = [];
  for (const { folder, manifest } of needed)
    if (manifest.package && (manifest.package.build ?? (await folder.has('build.rs'))))
      names.push(manifest.package.name);
  return names;
}

async function recipe(context: Context): Promise<Recipe> {
  const { files, folder, build } = context;
  const crates = new Crates();
  const own = await crates.at(folder);
  if (!own) throw terminal('InvalidSource', 'a Rust function needs a Cargo.toml; add one, or check source.git.path');
  const program = await programOf(crates, own, files);
  const { top, needed, configs, vendored, workspace } = await layoutOf(crates, own, program.packages);
  const { version, images } = await chooseRust(context, program.packages[0] ?? own, top);

  const fromRoot = (path: string): string => posix.relative(`/${(workspace?.root ?? folder).path}`, `/${path}`);
  const found = (path: string): string => `./${fromRoot(path)}`.replace(/\/$/, '');
  const lock = top.folder.pathOf('Cargo.lock');
  const isLocked = await top.folder.has('Cargo.lock');
  const command = cargoCommand(own, program, isLocked);
  const target = top.folder.pathOf('target');
  const shipped = [
    ...new Set([found(folder.path), ...(workspace?.folders ?? []).map((path) => (path ? `./${path}` : '.'))]),
  ];
  const pruned = ['./.funcflow', ...[target, folder.pathOf('target'), ...vendored].map(found)].flatMap((path) => [
    '-path',
    path,
    '-prune',
    '-o',
  ]);
  return {
    detected: {
      version,
      manager: isLocked ? { value: 'Cargo', from: lock } : { value: 'Cargo, with no lock file', from: own.path },
      build: build.command ? { value: build.command, from: 'build.command' } : { value: command, from: own.path },
      start: program.start,
    },
    images,
    workspace,
    environment: lines(`export CARGO_TARGET_DIR=${shellQuote(`/app/${fromRoot(target)}`)}`, entrypointFile('cargo.sh')),
    // Committed output would be taken for this build's.
    excluded: new RegExp(`^${fromRoot(target).replace(/[^\w/]/g, '\\$&')}/`),
    build: {
      script: lines(
        shellWords(['renew', ...(await scriptedCrates(needed))]),
        build.command ? userCommand(build.command) : command,
        shellWords(['ship', OUTPUT, ...shipped, ...pruned, '-name', '.cargo', '-prune', '-o']),
        // For the SBOM. Cargo has written one if the project had none.
        `[ ! -f ${shellQuote(`/app/${fromRoot(lock)}`)} ] || cp ${shellQuote(`/app/${fromRoot(lock)}`)} ${OUTPUT}/.funcflow`,
      ),
      output: 'files',
      cache: {
        manifests: {
          paths: [...new Set([lock, top.path, ...needed.map(({ path }) => path), ...configs].map(fromRoot))],
          generated: { command: build.command ?? command },
        },
        paths: ['.funcflow/cargo/registry', '.funcflow/cargo/git', fromRoot(target)],
      },
    },
    start: { command: program.start?.value, advice: program.advice, exports: EXPORTS },
    ...(await knativeSettings(context, own)),
  };
}

export const rust: Runtime = { detect: (files) => files.first('Cargo.toml'), recipe };
