import { satisfies, validRange } from '@renovatebot/pep440';
import type { Files } from '../../files.ts';
import { readToml } from '../../manifest.ts';
import { pinnedVersion, versionRange, type Declaration } from '../../versions.ts';
import { pipfileSchema } from './manager.ts';
import type { Pyproject } from './pyproject.ts';
import type { UvWorkspace } from './workspace.ts';

const LOCK_SEARCHED = 8 * 1024 * 1024;

/** A range in Python's syntax, or in Poetry's, which is close to npm's. */
function pythonRange(text: string, from: string): Declaration {
  // People write ==3.12 for any 3.12.
  const range = text.slice(0, 257).replace(/^==\s?\d+\.\d+$/, '$&.*');
  if (range.length > 256 || !validRange(range)) return { ...versionRange(range.replaceAll(',', ' '), from), text };
  return { text, from, accepts: (version) => satisfies(version, range) };
}

function declaredIn({ folder, project, tool }: Pyproject): Declaration[] {
  const fields = { 'requires-python': project?.['requires-python'], python: tool.poetry?.dependencies?.python };
  return Object.entries(fields).flatMap(([field, text]) =>
    text && typeof text === 'string' ? pythonRange(text, `${field} in ${folder.pathOf('pyproject.toml')}`) : [],
  );
}

/** A lock that was made before a Python came out has no wheels for it, and old packages seldom compile there. */
async function newestWithWheels({ folder }: Pyproject): Promise<Declaration[]> {
  const name = (await folder.has('uv.lock')) ? 'uv.lock' : 'poetry.lock';
  const size = (await folder.file(name))?.size ?? Infinity;
  const lock = size <= LOCK_SEARCHED ? (await folder.bytes(name)).toString() : '';
  const newest = lock.split('[[package]]').flatMap((entry) => {
    const minors = Array.from(entry.matchAll(/-cp3(\d\d)-cp3\d\d-manylinux/g), ([, minor]) => Number(minor));
    return minors.length > 0 && !/-(abi3|none)-/.test(entry) ? minors.reduce((a, b) => Math.max(a, b)) : [];
  });
  const minor = newest.reduce((a, b) => Math.min(a, b), Infinity);
  return minor < Infinity
    ? [{ ...versionRange(`<=3.${minor}`, `the wheels in ${folder.pathOf(name)}`), isHint: true }]
    : [];
}

export async function declaredPythonVersions({ own, top, needed }: UvWorkspace, files: Files): Promise<Declaration[]> {
  const pinned = await pinnedVersion(own.folder, ['.python-version', 'runtime.txt'], ['python']);
  const { requires } = readToml('Pipfile', (await files.text('Pipfile')) ?? '', pipfileSchema);
  const inPipfile = requires?.python_full_version ?? requires?.python_version;
  return [
    ...(pinned ? [{ ...pinned, ...pythonRange(pinned.text.replace(/^c?python[-@]?/, ''), pinned.from) }] : []),
    ...(inPipfile ? [pythonRange(inPipfile, 'Pipfile')] : []),
    ...[...new Set([...needed, top])].flatMap(declaredIn),
    ...(await newestWithWheels(top)),
  ];
}
