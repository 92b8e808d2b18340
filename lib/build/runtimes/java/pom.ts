import { posix } from 'node:path';
import { XMLParser } from 'fast-xml-parser';
import { z } from 'zod';
import { withinDeadline } from '../../../support/deadline.ts';
import { terminal } from '../../../support/errors.ts';
import type { Folder } from '../../files.ts';
import { readManifest } from '../../manifest.ts';

export interface Pom {
  /** From the repository's root. */
  path: string;
  folder: Folder;
  project: unknown;
}

const POMS_READ = 1000;
const CHARACTERS_READ = 16 * 2 ** 20;
const parser = new XMLParser({ processEntities: false, parseTagValue: false, removeNSPrefix: true });
const document = z.object({ project: z.union([z.record(z.string(), z.unknown()), z.literal('')], 'no <project>') });

function childrenOf(node: unknown): [string, unknown][] {
  if (typeof node !== 'object' || !node) return [];
  return Object.entries(node).flatMap(([name, child]) => [child].flat().map((one): [string, unknown] => [name, one]));
}

/** The elements at a path such as `build/plugins/plugin`. */
export function elementsAt(node: unknown, path: string): unknown[] {
  const step = (nodes: unknown[], name: string): unknown[] =>
    nodes.flatMap(
      (one) => (typeof one === 'object' && one && Object.hasOwn(one, name) ? Reflect.get(one, name) : []) as unknown,
    );
  return path.split('/').reduce(step, [node]);
}

export function textsAt(node: unknown, path: string): string[] {
  return elementsAt(node, path).filter((one) => typeof one === 'string');
}

/** Each element's name and text, at any depth, but for those below the `skipped` names. */
export function allTexts(node: unknown, skipped: string[] = []): [string, string][] {
  return childrenOf(node).flatMap(([name, child]): [string, string][] =>
    typeof child === 'string' ? [[name, child]] : skipped.includes(name) ? [] : allTexts(child, skipped),
  );
}

/** Fills in properties from a pom and its parents, nearest first. Bounds on rounds and length stop circles and bombs. */
export function interpolate(text: string, lineage: Pom[]): string {
  const lookUp = (name: string): string | undefined =>
    lineage.flatMap(({ project }) =>
      textsAt(project, name === 'project.artifactId' ? 'artifactId' : `properties/${name}`),
    )[0];
  let result = text.slice(0, 300);
  for (let round = 0; round < 8 && result.includes('${'); round++)
    result = result
      .replace(/\$\{([^${}]+)\}/g, (whole, name: string) => lookUp(name)?.slice(0, 300) ?? whole)
      .slice(0, 300);
  return result;
}

/** A repository's poms, each read once. */
export class Poms {
  readonly #read = new Map<string, Pom | undefined>();
  #characters = 0;

  /** `reference` names a pom or its folder, as `<module>` and `<relativePath>` do. */
  async at(from: Folder, reference: string): Promise<Pom | undefined> {
    const file = reference.endsWith('.xml') ? reference : posix.join(reference, 'pom.xml');
    const path = from.pathOf(file);
    if (this.#read.has(path)) return this.#read.get(path);
    if (this.#read.size >= POMS_READ || this.#characters > CHARACTERS_READ)
      throw terminal(
        'SourceTooLarge',
        `the Maven project has over ${POMS_READ} modules, or 16 MiB of poms; build it with a Dockerfile`,
      );
    const text = await from.text(file);
    this.#characters += text?.length ?? 0;
    const pom =
      text === undefined ? undefined : { path, folder: from.folder(posix.dirname(file)), project: parse(path, text) };
    this.#read.set(path, pom);
    return pom;
  }

  /** A pom, then those of its parents that are in the repository. */
  async lineage(pom: Pom): Promise<Pom[]> {
    const lineage = new Set([pom]);
    for (const { folder, project } of lineage) {
      const [name] = textsAt(project, 'parent/artifactId');
      const [path = '..'] = textsAt(project, 'parent/relativePath');
      const parent = elementsAt(project, 'parent').length > 0 && path ? await this.at(folder, path) : undefined;
      if (parent && (!name || textsAt(parent.project, 'artifactId')[0] === name) && lineage.size < 20)
        lineage.add(parent);
    }
    return [...lineage];
  }

  /** A pom, and its modules at any depth. */
  async withModules(pom: Pom): Promise<Pom[]> {
    const all = new Set([pom]);
    for (const { folder, project } of all) {
      for (const reference of new Set(modulesOf(project))) {
        const module = await this.at(folder, reference);
        if (module) all.add(module);
      }
    }
    return [...all];
  }
}

export function modulesOf(project: unknown): string[] {
  return ['modules/module', 'subprojects/subproject', 'profiles/profile/modules/module'].flatMap((path) =>
    textsAt(project, path),
  );
}

function parse(path: string, text: string): unknown {
  return readManifest(path, document, () => {
    const parsed = withinDeadline((): unknown => parser.parse(text));
    if (!parsed) throw new Error('it takes too long to read');
    return parsed;
  }).project;
}
