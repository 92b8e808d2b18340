import { z } from 'zod';
import type { Folder } from '../../files.ts';
import { readToml } from '../../manifest.ts';

const strings = z.array(z.string()).default([]);
const table = z.record(z.string(), z.unknown());

const schema = z.object({
  project: z
    .object({
      name: z.string().optional(),
      'requires-python': z.string().optional(),
      dependencies: strings,
      'optional-dependencies': z.record(z.string(), strings).default({}),
      dynamic: strings,
      scripts: z.record(z.string(), z.string()).default({}),
    })
    .optional(),
  'build-system': table.optional(),
  tool: z
    .object({
      uv: z
        .looseObject({
          package: z.boolean().optional(),
          'required-version': z.string().optional(),
          sources: table.default({}),
          workspace: z.object({ members: strings, exclude: strings }).optional(),
        })
        .optional(),
      poetry: z
        .looseObject({
          'package-mode': z.boolean().optional(),
          'requires-poetry': z.string().optional(),
          dependencies: table.optional(),
          scripts: table.default({}),
          packages: z.array(z.unknown()).optional(),
        })
        .optional(),
      pdm: table.optional(),
      pixi: table.optional(),
      fastapi: z.object({ entrypoint: z.string().optional() }).optional(),
    })
    .default({}),
});

export type Pyproject = z.infer<typeof schema> & { folder: Folder };

/** A folder without the file declares nothing. */
export async function readPyproject(folder: Folder): Promise<Pyproject> {
  return { ...readToml(folder.pathOf('pyproject.toml'), (await folder.text('pyproject.toml')) ?? '', schema), folder };
}

/** The name at the start of a requirement, in the spelling that lock files use. */
export function packageName(requirement: string): string {
  return (/^\s{0,16}([\w.-]{1,200})/.exec(requirement)?.[1] ?? '').toLowerCase().replace(/[_.-]+/g, '-');
}

export function scriptNames({ project, tool }: Pyproject): string[] {
  return Object.keys({ ...project?.scripts, ...tool.poetry?.scripts });
}

/** Whether uv installs the project itself, and not only what it depends on. */
export function isPackage(pyproject: Pyproject): boolean {
  return Boolean(pyproject.project) && (pyproject.tool.uv?.package ?? Boolean(pyproject['build-system']));
}

/** The `path` of each source or dependency in a table of uv's, Poetry's or Pipenv's. */
export function pathsIn(entries: Record<string, unknown> = {}): string[] {
  const local = z.object({ path: z.string() });
  return Object.values(entries)
    .flat()
    .flatMap((entry) => local.safeParse(entry).data?.path ?? []);
}
