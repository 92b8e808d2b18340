// Which packages to build, and which of their programs to run.
import { posix } from 'node:path';
import type { Finding } from '../../../../crds/source.ts';
import { joinPaths, parentOf } from '../../../source/snapshot.ts';
import { withinDeadline } from '../../../support/deadline.ts';
import { terminal } from '../../../support/errors.ts';
import { cut } from '../../../support/text.ts';
import type { Files } from '../../files.ts';
import { notHonoured } from '../../manifest.ts';
import { procfileCommand } from '../../procfile.ts';
import { shellQuote } from '../../shell.ts';
import type { Crate, Crates } from './crate.ts';

export interface Binary {
  name: string;
  crate: Crate;
  features: string[];
}

export interface Program {
  /** The packages to build. */
  packages: Crate[];
  features: string[];
  start?: Finding;
  advice?: string;
}

function binariesOf(crate: Crate, paths: string[]): Binary[] {
  const { package: own, bin } = crate.manifest;
  if (!own) return [];
  const claimed = new Set(bin.map(({ path }) => path && joinPaths(path)));
  const found = paths.flatMap((path) => {
    if (!own.autobins || claimed.has(path)) return [];
    return path === 'src/main.rs' ? own.name : (/^src\/bin\/([^/]+?)(?:\/main)?\.rs$/.exec(path)?.[1] ?? []);
  });
  const features = new Map([
    ...found.map((name): [string, string[]] => [name, []]),
    ...bin.map((one): [string, string[]] => [one.name, one['required-features']]),
  ]);
  return [...features].map(([name, required]) => ({ name, crate, features: required }));
}

/** The members of a workspace that lie below the function's folder. */
async function membersOf(crates: Crates, own: Crate, files: Files, patterns: string[]): Promise<Crate[]> {
  const excluded = new Set(own.manifest.workspace?.exclude.map((path) => joinPaths(path)));
  const folders = files.paths.filter((path) => path.endsWith('/Cargo.toml')).map(parentOf);
  const matched = withinDeadline(() =>
    folders.filter(
      (path) => !excluded.has(path) && patterns.some((pattern) => posix.matchesGlob(path, joinPaths(pattern))),
    ),
  );
  if (!matched)
    throw terminal('SourceTooLarge', `the members in ${own.path} take too long to match; give fewer patterns`);
  const members = [];
  for (const path of matched) members.push(await crates.at(own.folder.folder(path)));
  return members.filter((member) => member !== undefined);
}

async function binariesIn(members: Crate[]): Promise<Binary[]> {
  const binaries = [];
  for (const crate of members) {
    const sources = (await crate.folder.folder('src').paths()).map((path) => `src/${path}`);
    binaries.push(binariesOf(crate, sources));
  }
  return binaries.flat();
}

function defaultOf(binaries: Binary[]): Binary | undefined {
  const named = binaries.filter(({ name, crate }) => crate.manifest.package?.['default-run'] === name);
  const [only, ...others] = named.length > 0 ? named : binaries;
  return others.length === 0 ? only : undefined;
}

function running({ name, crate, features }: Binary, from: string, rest = ''): Program {
  return {
    packages: [crate],
    features,
    start: { value: `${shellQuote(`target/release/${name}`)} ${rest}`.trim(), from },
  };
}

/** The image has no Cargo, so a Procfile's `cargo run` becomes the program that it would start. */
function cargoRun(command: string, all: Binary[], defaults: Binary[]): Program {
  const [own = '', ...passed] = command.split(' -- ');
  const words = own
    .trim()
    .split(/[\s=]+/)
    .slice(2);
  const valueOf = (...flags: string[]): string | undefined => {
    const index = words.findIndex((word) => flags.includes(word));
    return index < 0 ? undefined : words.splice(index, 2)[1];
  };
  const [name, member, features] = [valueOf('--bin'), valueOf('-p', '--package'), valueOf('-F', '--features')];
  const fits = (one: Binary): boolean =>
    (name ?? one.name) === one.name && (!member || member === one.crate.manifest.package?.name);
  const binary = defaultOf((name ?? member) ? all.filter(fits) : defaults);
  if (!binary || !words.every((word) => /^(--release|-r|--locked|--quiet|-q)$/.test(word)))
    throw notHonoured(
      `the Procfile runs "${cut(command, 80)}", but the image has no Cargo; name the program there, as target/release/NAME`,
    );
  return running(
    { ...binary, features: [...binary.features, ...(features ? [features] : [])] },
    'Procfile',
    passed.join(' -- '),
  );
}

export async function programOf(crates: Crates, own: Crate, files: Files): Promise<Program> {
  const { members = [], 'default-members': preferred = [] } = own.manifest.workspace ?? {};
  const ownBinaries = binariesOf(own, files.paths);
  const all = [...ownBinaries, ...(await binariesIn(await membersOf(crates, own, files, members)))];
  const chosen = await binariesIn(await membersOf(crates, own, files, preferred));
  const defaults = [ownBinaries, chosen].find((some) => some.length > 0) ?? all;
  const everything = { packages: [...new Set(all.map(({ crate }) => crate))], features: [] };

  const procfile = await procfileCommand(files);
  if (procfile && /^cargo\s+run\b/.test(procfile.value)) return cargoRun(procfile.value, all, defaults);
  if (procfile) {
    const words = new Set(procfile.value.split(/[^\w-]+/));
    const named = all.filter(({ name }) => words.has(name));
    if (named.length === 0) return { ...everything, start: procfile };
    return {
      packages: [...new Set(named.map(({ crate }) => crate))],
      features: named.flatMap(({ features }) => features),
      start: procfile,
    };
  }
  const binary = defaultOf(defaults);
  if (binary) return running(binary, binary.crate.path);
  const names = cut(defaults.map(({ name }) => name).join(', '), 200);
  const fix = ownBinaries.length > 0 ? 'set default-run in Cargo.toml' : "set source.git.path to one's crate";
  return {
    ...everything,
    advice: names
      ? `there are several programs (${names}): ${fix}, or add a Procfile`
      : `${own.path} has no program: add src/main.rs`,
  };
}
