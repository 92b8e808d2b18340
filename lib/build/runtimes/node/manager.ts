// Which package manager a project uses, and at which version.
import semver from 'semver';
import type { Finding } from '../../../../crds/source.ts';
import { decodeText } from '../../files.ts';
import { notHonoured } from '../../manifest.ts';
import { newestOf } from '../../toolchain.ts';
import { versionRange } from '../../versions.ts';
import { LOCK_FILES, type ManagerName } from './lock-files.ts';
import type { Package } from './package-json.ts';
import type { Packages } from './workspace.ts';

export interface Manager {
  name: ManagerName;
  major: number;
  /** What to get from the npm registry to have it. The npm that comes with Node needs nothing. */
  tool?: string;
  lockFile?: string;
  /** A release of Yarn that the project has committed. */
  yarnPath?: string;
  /** True when an .npmrc could give its scripts further variables. */
  hasSettings: boolean;
  /** True when the project chose the version. */
  isDeclared: boolean;
  finding: Finding;
}

const NAMES: ManagerName[] = ['pnpm', 'yarn', 'bun', 'npm'];

/** The managers that a script calls. */
export function managersIn(script: string): ManagerName[] {
  return NAMES.filter((name) => new RegExp(`(^|[\\s;&|("'])${name}x?([\\s;&|)"']|$)`).test(script));
}

function declarationsOf(pkg: Package): { name: string; range: string; from: string }[] {
  const file = pkg.folder.pathOf('package.json');
  const [, name, range = '*'] = /^([^@]+)(?:@([^+]+))?/.exec(pkg.packageManager ?? '') ?? [];
  const listed = (field: 'volta' | 'engines'): ReturnType<typeof declarationsOf> =>
    NAMES.flatMap((one) => (pkg[field][one] ? { name: one, range: pkg[field][one], from: `${field} in ${file}` } : []));
  return [
    ...(name ? [{ name, range, from: `packageManager in ${file}` }] : []),
    ...(pkg.devEngines?.packageManager ?? []).map((one) => ({
      name: one.name,
      range: one.version ?? '*',
      from: `devEngines in ${file}`,
    })),
    ...listed('volta'),
    ...listed('engines'),
  ];
}

function yarnFormat(start: string): number {
  return Number(/__metadata:\s+version: (\d+)/.exec(start)?.[1] ?? 0);
}

/** The major versions that write a lock file which starts so, the likeliest first. */
function majorsFor(name: ManagerName, start: string, nodeMajor: number): number[] {
  if (name === 'npm') return [nodeMajor >= 24 ? 11 : 10];
  if (name === 'bun') return [1];
  if (name === 'yarn') {
    const format = yarnFormat(start);
    return format === 0 ? [1] : format <= 4 ? [2] : format <= 6 ? [3] : [4];
  }
  const format = Number(/lockfileVersion: ['"]?(\d+)/.exec(start)?.[1] ?? 9);
  const hasOlderHashes = /(hash|Checksum): [a-z\d]{26,32}\n/.test(start);
  return format <= 5 ? [7] : format === 6 ? [8] : hasOlderHashes ? [9] : [10, 9];
}

/** Yarn 4 refuses a lock file that it would rewrite. These are its last releases to write each older format. */
const YARN_BY_FORMAT: Record<number, string> = { 8: '4.13', 9: '4.14' };

export function toolFor(name: ManagerName, major: number, version = String(major)): string {
  return `${name === 'yarn' && major > 1 ? '@yarnpkg/cli-dist' : name}@${version}`;
}

/** For a manager that a script calls, and that is not the project's own. */
export function otherTool(name: ManagerName): string {
  return toolFor(name, majorsFor(name, '', 0)[0] ?? 1);
}

export async function chooseManager({ top, own }: Packages, nodeVersion: string): Promise<Manager> {
  const names = await top.folder.names();
  const locks = Object.keys(LOCK_FILES).filter((file) => names.includes(file));
  const declarations = [...new Set([top, own])].flatMap(declarationsOf);
  const wishes = [...declarations.map(({ name }) => name), ...managersIn(Object.values(top.scripts).join('\n'))];
  const lockFile = wishes.flatMap((wish) => locks.filter((file) => LOCK_FILES[file] === wish))[0] ?? locks[0];
  const byFile = names.includes('pnpm-workspace.yaml') ? 'pnpm' : 'npm';
  const wanted = lockFile ? LOCK_FILES[lockFile] : (declarations[0]?.name ?? byFile);
  const name = NAMES.find((one) => one === wanted);
  if (!name)
    throw notHonoured(`${declarations[0]?.from} names "${wanted}"; use one of ${NAMES.join(', ')}, or a Dockerfile`);

  const hasFormats = lockFile && (name === 'pnpm' || name === 'yarn');
  const start = hasFormats ? decodeText((await top.folder.bytes(lockFile)).subarray(0, 4000)) : '';
  const majors = majorsFor(name, start, parseInt(nodeVersion));
  const declared = declarations.find((one) => one.name === name);
  const range = declared && versionRange(declared.range, declared.from);
  const fitting = majors.find((one) => range?.accepts(newestOf(String(one))) ?? true);
  const major = fitting ?? semver.minVersion(range?.text ?? '')?.major ?? 1;
  const version = fitting ? (YARN_BY_FORMAT[yarnFormat(start)] ?? String(fitting)) : range?.text;
  const rc = name === 'yarn' && major > 1 ? await top.folder.text('.yarnrc.yml') : undefined;
  const yarnPath = /^yarnPath: *["']?([^"'\s]+)/m.exec(rc ?? '')?.[1];
  const from = [lockFile ? top.folder.pathOf(lockFile) : 'no lock file', declared?.from].filter(Boolean).join(', ');
  return {
    name,
    major,
    // Yarn 1 hands over to a committed release.
    tool: name === 'npm' && fitting ? undefined : yarnPath ? 'yarn@1' : toolFor(name, major, version),
    lockFile,
    yarnPath,
    hasSettings: names.includes('.npmrc') || (await own.folder.has('.npmrc')),
    isDeclared: Boolean(declared) && !fitting,
    finding: { value: name === 'npm' && fitting ? name : `${name} ${version}`, from },
  };
}
