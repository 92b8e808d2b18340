// Which tool installs a project, and how it is called.
import { z } from 'zod';
import type { Finding } from '../../../../crds/source.ts';
import type { Files } from '../../files.ts';
import { notHonoured, readToml } from '../../manifest.ts';
import { lines, shellQuote } from '../../shell.ts';
import { isPackage, pathsIn, scriptNames, type Pyproject } from './pyproject.ts';
import { localPath, readRequirements } from './requirements.ts';
import type { UvWorkspace } from './workspace.ts';

/** Its commands run in the function's folder, and its paths are relative to that. */
export interface Manager {
  finding?: Finding;
  /** Installs the packages that come from elsewhere. */
  install?: string;
  /** Then installs the project's own packages, which takes their source. */
  installOwn?: string;
  manifests: string[];
  /** Manifests that are made from the project's, relative to /app. */
  generated?: Record<string, string>;
  /** Files and folders that the manifests name. */
  localPaths: string[];
  /** True when `install` reads more than the manifests. */
  readsSource?: boolean;
}

export const pipfileSchema = z.object({
  packages: z.record(z.string(), z.unknown()).optional(),
  requires: z.object({ python_version: z.string(), python_full_version: z.string() }).partial().optional(),
});

const LOCK_FILES = { 'uv.lock': 'uv', 'poetry.lock': 'poetry', 'pdm.lock': 'pdm', 'Pipfile.lock': 'pipenv' } as const;
/** Pipenv changed how it hashes a Pipfile in 2026, and takes each older lock for outdated. */
const VERIFY_PIPFILE = "pipenv verify 2>/dev/null || { fetch_tool pipenv '<2026'; pipenv verify; }";
const LISTED = '.funcflow/requirements.txt';
const CONDA_FILES = ['environment.yml', 'environment.yaml', 'conda-lock.yml', 'pixi.toml', 'pixi.lock'];
export const MANIFESTS = [
  'pyproject.toml',
  'requirements.txt',
  'Pipfile',
  'pylock.toml',
  'setup.py',
  'environment.yml',
  'environment.yaml',
  'pixi.toml',
];

function pathsInRequirements({ project }: Pyproject): string[] {
  return project?.dependencies.flatMap((requirement) => localPath(requirement) ?? []) ?? [];
}

function uv({ own, top, members, needed }: UvWorkspace, isLocked: boolean, installsOwn: boolean): Manager {
  const all = [...new Set([top, ...members])];
  const fromOwn = ({ folder }: Pyproject, path: string): string => own.folder.relative(folder.folder(path));
  const localPaths = all.flatMap((one) => pathsIn(one.tool.uv?.sources).map((path) => fromOwn(one, path)));
  const sync = `uv sync --no-default-groups${isLocked ? ' --locked' : ''}`;
  const hasPackages = needed.some((one) => isPackage(one) && (one !== own || installsOwn));
  const readsSource = localPaths.length > 0 || all.some(({ project }) => project?.dynamic.length);
  return {
    finding: { value: 'uv', from: top.folder.pathOf(isLocked ? 'uv.lock' : 'pyproject.toml') },
    install: lines(
      `fetch_uv ${shellQuote(top.tool.uv?.['required-version']?.replace(/^\d/, '==$&') ?? '')}`,
      readsSource ? sync : `${sync} --no-install-workspace`,
    ),
    installOwn: hasPackages && !readsSource ? sync : undefined,
    manifests: [...all.map((one) => fromOwn(one, 'pyproject.toml')), fromOwn(top, 'uv.lock'), fromOwn(top, 'uv.toml')],
    localPaths,
    readsSource,
  };
}

function poetry(own: Pyproject, from: string): Manager {
  const settings = own.tool.poetry;
  const localPaths = [...pathsIn(settings?.dependencies), ...pathsInRequirements(own)];
  const needsOwn = settings?.['package-mode'] !== false && (scriptNames(own).length > 0 || settings?.packages);
  return {
    finding: { value: 'poetry', from },
    install: lines(
      `fetch_tool poetry ${shellQuote(settings?.['requires-poetry'] ?? '>=2,<3')}`,
      'poetry sync --only main --no-root',
    ),
    installOwn: needsOwn ? 'poetry install --only-root' : undefined,
    manifests: ['pyproject.toml', 'poetry.lock'],
    localPaths,
    readsSource: localPaths.length > 0,
  };
}

function pdm(own: Pyproject): Manager {
  const localPaths = pathsInRequirements(own);
  const install = 'pdm install --check --prod --no-editable';
  return {
    finding: { value: 'pdm', from: 'pdm.lock' },
    // PDM accepts any hishel, and fails on its second version.
    install: lines("fetch_tool pdm '>=2,<3' 'hishel<2'", 'clear_packages', `${install} --no-self`),
    installOwn: scriptNames(own).length > 0 ? install : undefined,
    manifests: ['pyproject.toml', 'pdm.lock', 'pdm.toml'],
    localPaths,
    readsSource: localPaths.length > 0 || own.project?.dynamic.includes('dependencies'),
  };
}

async function pipenv(files: Files): Promise<Manager> {
  const isLocked = files.has('Pipfile.lock');
  const localPaths = pathsIn(readToml('Pipfile', (await files.text('Pipfile')) ?? '', pipfileSchema).packages);
  return {
    finding: { value: 'pipenv', from: isLocked ? 'Pipfile.lock' : 'Pipfile' },
    install: lines(
      "fetch_tool pipenv '>=2024'",
      'clear_packages',
      isLocked ? `${VERIFY_PIPFILE}\npipenv sync` : 'pipenv install',
    ),
    manifests: ['Pipfile', 'Pipfile.lock'],
    localPaths,
    readsSource: localPaths.length > 0,
  };
}

async function requirementsFile(own: Pyproject, name: string): Promise<Manager> {
  const { files, localPaths, isEmpty } = await readRequirements(own.folder, name);
  return {
    finding: { value: 'pip', from: name },
    install: isEmpty ? undefined : `install_exactly -r ${name}`,
    manifests: files,
    localPaths,
    readsSource: localPaths.length > 0,
  };
}

/** A pyproject.toml or setup.py with no lock file. */
function unlocked(own: Pyproject, files: Files): Manager {
  const from = own.project ? 'pyproject.toml' : files.first('setup.py', 'setup.cfg');
  const localPaths = pathsInRequirements(own);
  const isOpaque = own.project ? own.project.dynamic.includes('dependencies') : files.has('setup.py');
  const common = { finding: from ? { value: 'pip', from } : undefined, manifests: [], localPaths };
  if (isOpaque || localPaths.length > 0) return { ...common, install: 'install_exactly .', readsSource: true };
  const dependencies = own.project?.dependencies ?? [];
  const conda = dependencies.length === 0 && (files.first(...CONDA_FILES) ?? (own.tool.pixi && 'pyproject.toml'));
  if (conda)
    throw notHonoured(
      `${conda} declares conda packages, which Funcflow cannot install; add a requirements.txt, or a Dockerfile`,
    );
  return {
    ...common,
    install: dependencies.length > 0 ? `install_exactly -r /app/${LISTED}` : undefined,
    generated: { [LISTED]: dependencies.join('\n') },
  };
}

/** Of several lock files, the one whose tool has settings in pyproject.toml. */
function lockOwner({ tool }: Pyproject, files: Files): string | undefined {
  const present = Object.entries(LOCK_FILES).filter(([file]) => files.has(file));
  const configured = present.filter(([, name]) => name in tool);
  const chosen = present.length > 1 && configured.length === 1 ? configured : present;
  if (chosen.length > 1)
    throw notHonoured(
      `there are both ${chosen.map(([file]) => file).join(' and ')}; remove the one that is not in use`,
    );
  return chosen[0]?.[1];
}

/** `installsOwn` is false for a project that is known to run from its source. */
export async function chooseManager(workspace: UvWorkspace, files: Files, installsOwn: boolean): Promise<Manager> {
  const { own, top } = workspace;
  const owner = top !== own && (await top.folder.has('uv.lock')) ? 'uv' : lockOwner(own, files);
  if (owner === 'uv') return uv(workspace, true, installsOwn);
  if (owner === 'poetry') return poetry(own, 'poetry.lock');
  if (owner === 'pdm') return pdm(own);
  if (owner === 'pipenv') return pipenv(files);
  const listed = files.first('pylock.toml', 'requirements.txt');
  if (!listed && files.has('Pipfile')) return pipenv(files);
  if (!listed && own.tool.poetry?.dependencies) return poetry(own, 'pyproject.toml');
  if (!listed && own.project && (top !== own || own.tool.uv)) return uv(workspace, false, installsOwn);
  const manager = listed ? await requirementsFile(own, listed) : unlocked(own, files);
  const hasScripts = installsOwn && Object.keys(own.project?.scripts ?? {}).length > 0;
  return hasScripts && !manager.readsSource
    ? { ...manager, installOwn: 'pip_install --no-deps --editable .' }
    : manager;
}
