import { z } from 'zod';
import type { Folder } from '../../files.ts';
import { readManifest } from '../../manifest.ts';

/** Like npm, this passes over a value that is not text, such as a list of comment lines. */
const texts = z
  .record(z.string(), z.unknown())
  .catch({})
  .transform(
    (all) =>
      Object.fromEntries(Object.entries(all).filter(([, value]) => typeof value === 'string')) as Record<
        string,
        string
      >,
  );
const text = z.string().optional().catch(undefined);
const tool = z.object({ name: z.string(), version: text });
const tools = z.union([tool.transform((one) => [one]), z.array(tool)]).catch([]);

const packageJson = z.object({
  name: text,
  version: text,
  main: text,
  module: text,
  homepage: text,
  packageManager: text,
  devEngines: z.object({ runtime: tools, packageManager: tools }).optional().catch(undefined),
  workspaces: z
    .union([z.array(z.string()), z.object({ packages: z.array(z.string()) }).transform(({ packages }) => packages)])
    .optional()
    .catch(undefined),
  engines: texts,
  volta: texts,
  config: texts,
  scripts: texts,
  dependencies: texts,
  devDependencies: texts,
  optionalDependencies: texts,
  peerDependencies: texts,
});

/** A folder and its package.json, which counts as empty where there is none. */
export type Package = z.infer<typeof packageJson> & { folder: Folder; raw: Record<string, unknown> };

export async function readPackage(folder: Folder): Promise<Package> {
  const name = folder.pathOf('package.json');
  const content = (await folder.text('package.json')) ?? '{}';
  const raw = readManifest(name, z.record(z.string(), z.unknown()), () => {
    const value: unknown = JSON.parse(content);
    // Later steps write it out again, which fails for one that is nested too deeply.
    JSON.stringify(value);
    return value;
  });
  return { ...packageJson.parse(raw), folder, raw };
}

export function runTimeDependencies({ dependencies, optionalDependencies }: Package): Record<string, string> {
  return { ...dependencies, ...optionalDependencies };
}

export function allDependencies(pkg: Package): Record<string, string> {
  return { ...pkg.peerDependencies, ...pkg.devDependencies, ...runTimeDependencies(pkg) };
}

/** These set up a developer's git hooks, or check which manager is used. */
const NOT_FOR_BUILDS =
  /^(npx (-y |--yes )?|is-ci \|\| )?(husky( install)?|lefthook install|simple-git-hooks|only-allow \w+|git config [\w. /-]+)( \|\| (true|exit 0|echo .*))?$/;

/** Which of these scripts a package has, and a build needs. */
export function hooksOf({ scripts }: Package, names: string[]): string[] {
  return names.filter((name) => scripts[name] && !NOT_FOR_BUILDS.test(scripts[name]));
}

export const HOOKS_BEFORE_INSTALL = ['heroku-prebuild', 'preinstall'];
export const HOOKS_AFTER_INSTALL = ['install', 'postinstall', 'prepare'];
