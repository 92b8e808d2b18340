// The three ways to make a layer: from Debian, from conda-forge, and from a list of files.
import { chmod, mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cachePath, micromambaArguments } from '../../bootstrap/toolchain.js';
import { run } from '../tools.ts';
import type { LayerRecipe } from './layer.ts';

const DEBIAN_SUITE = 'bookworm';
const DPKG_OPTIONS = [
  'force-unsafe-io',
  ...['doc', 'info', 'locale', 'man'].map((d) => `path-exclude=/usr/share/${d}/*`),
];
const CONDA_LEFTOVERS = ['conda-meta', 'etc/conda', 'man', 'share/doc', 'share/man', 'lib/*.a'];

export const AS_ROOT = ['--owner=0', '--group=0', '--numeric-owner', '--mode=a+rX,go-w', '--sort=name'];

/** A minimal Debian with some more packages, after a shell script has run in it. */
export function debianLayer(name: string, packages: string[], script: string[] = []): LayerRecipe {
  return {
    name,
    inputs: [DEBIAN_SUITE, DPKG_OPTIONS, packages, script],
    compress: true,
    build: async (tar, work) => {
      const options = [
        '--variant=essential',
        `--include=${packages.join(',')}`,
        ...DPKG_OPTIONS.map((option) => `--dpkgopt=${option}`),
        '--customize-hook=chroot "$1" sh -ec "$CUSTOMIZE"',
      ];
      // In a mount namespace of its own, an interrupted build leaves no mount behind.
      await run({ env: { TMPDIR: work, CUSTOMIZE: script.join('\n') } })`
        unshare --mount mmdebstrap ${options} ${DEBIAN_SUITE} ${tar} ${await hostDebianMirror()}`;
    },
  };
}

/** The mirror that the host's apt uses. With none, mmdebstrap takes its default. */
async function hostDebianMirror(): Promise<string[]> {
  const { stdout } = await run({ lines: true })`apt-get indextargets --format $(REPO_URI) ${'Label: Debian'}`;
  return stdout.slice(0, 1);
}

export interface CondaOptions {
  /** Where the packages lie in the image. */
  prefix?: string;
  /** Leaves out what the packages depend on, where another layer has it. */
  alone?: boolean;
  /** Shell commands that run in the installed folder. `$ROOT` is the layer's root. */
  script?: string[];
}

/** conda-forge packages, by default in /usr/local as in the official images. */
export function condaLayer(name: string, packages: string[], options: CondaOptions): LayerRecipe {
  const { prefix = '/usr/local', alone = false, script = [] } = options;
  return {
    name,
    inputs: [packages, CONDA_LEFTOVERS, prefix, alone, script],
    compress: true,
    build: async (tar, work) => {
      const folder = join(work, prefix);
      const flags = [`--relocate-prefix=${prefix}`, ...(alone ? ['--no-deps'] : [])];
      // One at a time, as they share a package cache.
      await run`flock ${cachePath('micromamba.lock')} micromamba ${micromambaArguments(folder, packages)} ${flags}`;
      const commands = [`rm -rf ${CONDA_LEFTOVERS.join(' ')}`, ...script].join('\n');
      await run({ cwd: folder, env: { ROOT: work } })`sh -ec ${commands}`;
      await run`tar -cf ${tar} ${AS_ROOT} -C ${work} ${await readdir(work)}`;
    },
  };
}

/** The newest release of a conda-forge package whose version starts with these numbers. */
export async function newestVersion(name: string, prefix: string): Promise<string | undefined> {
  const { stdout } = await run`micromamba search --json --override-channels -c conda-forge ${name}`;
  const { result } = JSON.parse(stdout) as { result: { pkgs: { version: string }[] } };
  return result.pkgs
    .map(({ version }) => version)
    .filter((version) => /^[\d.]+$/.test(version) && `${version}.`.startsWith(`${prefix}.`))
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .at(-1);
}

/** A text, a copy of a file or folder, or a folder that anyone may write to. */
export type FileSource = string | { copy: string } | { scratch: true };

export function filesLayer(name: string, files: Record<string, FileSource>, version?: unknown): LayerRecipe {
  return {
    name,
    inputs: [files, version],
    compress: false,
    build: async (tar, work) => {
      for (const [path, source] of Object.entries(files)) {
        const target = join(work, path);
        await mkdir(dirname(target), { recursive: true });
        if (typeof source === 'string') await writeFile(target, source);
        else if ('copy' in source) await run`cp --recursive --dereference --reflink=auto ${source.copy} ${target}`;
        else await mkdir(target).then(() => chmod(target, 0o1777));
      }
      await run`tar -cf ${tar} --owner=0 --group=0 --numeric-owner --mode=a+rX --sort=name --mtime=@0 -C ${work} .`;
    },
  };
}
