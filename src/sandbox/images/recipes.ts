// The three ways to make a layer: from Debian, from conda-forge, and from a list of files.
import { chmod, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cachePath, micromambaArguments } from '../../bootstrap/toolchain.js';
import { run } from '../tools.ts';
import type { LayerRecipe } from './layer.ts';

const DEBIAN_SUITE = 'bookworm';
const DPKG_OPTIONS = [
  'force-unsafe-io',
  ...['doc', 'info', 'locale', 'man'].map((d) => `path-exclude=/usr/share/${d}/*`),
];
const CONDA_EXCLUDES = ['./conda-meta', './include', './share/doc', './share/man', './go/test', './lib/*.a'];

export const AS_ROOT = ['--owner=0', '--group=0', '--numeric-owner', '--mode=a+rX,go-w', '--sort=name'];

/** A minimal Debian with some more packages, after a shell script has run in it. */
export function debianLayer(name: string, packages: string[], script: string[]): LayerRecipe {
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

/** conda-forge packages, placed in /usr/local as in the official images. `finish` runs in the installed folder. */
export function condaLayer(name: string, packages: string[], finish?: [string, ...string[]]): LayerRecipe {
  return {
    name,
    inputs: [packages, CONDA_EXCLUDES, finish],
    compress: true,
    build: async (tar, work) => {
      const prefix = join(work, 'usr/local');
      // One at a time, as they share a package cache.
      const lock = cachePath('micromamba.lock');
      await run`flock ${lock} micromamba ${micromambaArguments(prefix, packages)} --relocate-prefix /usr/local`;
      if (finish) await run({ cwd: prefix })`${finish}`;
      const excludes = CONDA_EXCLUDES.map((path) => `--exclude=${join('usr/local', path)}`);
      await run`tar -cf ${tar} ${AS_ROOT} --anchored --no-wildcards-match-slash ${excludes} -C ${work} usr`;
    },
  };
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
