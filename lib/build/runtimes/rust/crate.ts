import { z } from 'zod';
import { terminal } from '../../../support/errors.ts';
import type { Folder } from '../../files.ts';
import { readToml } from '../../manifest.ts';

const MANIFESTS_READ = 1000;
const CHARACTERS_READ = 16 * 2 ** 20;

const dependency = z.union([
  z.string().transform((version) => ({ version, path: undefined, workspace: undefined })),
  z.looseObject({ path: z.string().optional(), workspace: z.boolean().optional() }),
]);
const dependencies = z.record(z.string(), dependency).default({});
const tables = { dependencies, 'build-dependencies': dependencies, 'dev-dependencies': dependencies };
const inheritable = z.union([z.string(), z.object({ workspace: z.boolean() })]).optional();
const paths = z.array(z.string()).max(MANIFESTS_READ).default([]);

const manifest = z.looseObject({
  package: z
    .object({
      name: z.string(),
      workspace: z.string().optional(),
      'rust-version': inheritable,
      'default-run': z.string().optional(),
      autobins: z.boolean().default(true),
      build: z.union([z.string(), z.boolean(), z.array(z.string())]).optional(),
    })
    .optional(),
  bin: z.array(z.object({ name: z.string(), path: z.string().optional(), 'required-features': paths })).default([]),
  ...tables,
  target: z.record(z.string(), z.object(tables)).default({}),
  patch: z.record(z.string(), dependencies).default({}),
  workspace: z
    .looseObject({
      members: paths,
      'default-members': paths,
      exclude: paths,
      dependencies,
      package: z.looseObject({ 'rust-version': z.string().optional() }).optional(),
    })
    .optional(),
});

export type Manifest = z.infer<typeof manifest>;

/** A folder with a Cargo.toml: a package, a workspace's root, or both. */
export interface Crate {
  folder: Folder;
  /** Of its Cargo.toml, from the repository's root. */
  path: string;
  manifest: Manifest;
}

export function dependenciesOf(
  { manifest }: Crate,
  ...kinds: (keyof typeof tables)[]
): [string, z.infer<typeof dependency>][] {
  return [manifest, ...Object.values(manifest.target)].flatMap((table) =>
    kinds.flatMap((kind) => Object.entries(table[kind])),
  );
}

/** A repository's crates, each read once. */
export class Crates {
  readonly #read = new Map<string, Crate | undefined>();
  #characters = 0;

  async at(folder: Folder): Promise<Crate | undefined> {
    const path = folder.pathOf('Cargo.toml');
    if (this.#read.has(path)) return this.#read.get(path);
    if (this.#read.size >= MANIFESTS_READ || this.#characters > CHARACTERS_READ)
      throw terminal(
        'SourceTooLarge',
        `the Cargo project has over ${MANIFESTS_READ} crates, or 16 MiB of manifests; build it with a Dockerfile`,
      );
    const text = await folder.text('Cargo.toml');
    this.#characters += text?.length ?? 0;
    const crate = text === undefined ? undefined : { folder, path, manifest: readToml(path, text, manifest) };
    this.#read.set(path, crate);
    return crate;
  }

  /** The root of its workspace, as Cargo finds it. A crate in none is its own root. */
  async rootOf(crate: Crate): Promise<Crate> {
    const named = crate.manifest.package?.workspace;
    for (const place of named ? [crate.folder.folder(named)] : crate.folder.upwards()) {
      const above = await this.at(place);
      if (!above?.manifest.workspace) continue;
      const holds = (path: string): boolean => `${crate.folder.path}/`.startsWith(`${place.pathOf(path)}/`);
      const { exclude, members } = above.manifest.workspace;
      if (!exclude.some(holds) || members.some(holds)) return above;
    }
    return crate;
  }
}
