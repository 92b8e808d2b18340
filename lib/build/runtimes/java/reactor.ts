// Which of a multi-module build's modules a function needs.
import { posix } from 'node:path';
import { isWithin } from '../../../source/snapshot.ts';
import { Folder } from '../../files.ts';
import type { Workspace } from '../runtime.ts';
import { allTexts, elementsAt, interpolate, modulesOf, textsAt, type Pom, type Poms } from './pom.ts';

export interface Reactor {
  /** The function's pom and modules, the modules that they use, and all their parents. */
  needed: Pom[];
  /** The pom to start Maven on, if that is not the function's. */
  top?: Pom;
  workspace?: Workspace;
}

const SHARED = [
  'lombok.config',
  'settings.xml',
  'mvnw',
  ...[
    'maven.config',
    'jvm.config',
    'extensions.xml',
    'settings.xml',
    'wrapper/maven-wrapper.properties',
    'wrapper/maven-wrapper.jar',
  ].map((name) => `.mvn/${name}`),
];
const NAMED_FILES = 100;
const NAMES_INTERPOLATED = 20;

/** The artifacts that a pom builds with. Managed versions use none, but for an imported BOM. */
export function artifactsOf({ project }: Pom): string[] {
  const imported = elementsAt(project, 'dependencyManagement/dependencies/dependency').filter((one) =>
    textsAt(one, 'scope').includes('import'),
  );
  return [
    ...allTexts(project, ['dependencyManagement', 'exclusions']),
    ...imported.flatMap((one) => allTexts(one)),
  ].flatMap(([name, text]) => (name === 'artifactId' ? text : []));
}

/** The outermost pom above the function's that has it among its modules. */
async function outermost(poms: Poms, own: Pom): Promise<Pom | undefined> {
  for (const place of own.folder.upwards().slice(1).reverse()) {
    const pom = await poms.at(place, '.');
    if (pom && (await poms.withModules(pom)).includes(own)) return pom;
  }
  return undefined;
}

/** Files that the poms name, such as a style checker's rules. Plugins look for them from several folders. */
async function namedFiles(needed: Pom[], places: Folder[]): Promise<string[]> {
  const texts = needed.flatMap(({ project }) =>
    [...elementsAt(project, 'build'), ...elementsAt(project, 'properties')].flatMap((one) => allTexts(one)),
  );
  const names = texts
    .map(([, text]) => text.replace(/^\$\{[^}]*\}\//, ''))
    .filter(
      (text) =>
        text.length < 200 && /^[\w./-]+$/.test(text) && /\.(xml|txt|ya?ml|json|properties)$|^[A-Z]+$/.test(text),
    );
  const found = [];
  for (const name of [...new Set(names)].slice(0, NAMED_FILES))
    for (const place of places) if (await place.has(name)) found.push(place.pathOf(name));
  return found;
}

export async function reactorOf(poms: Poms, own: Pom): Promise<Reactor> {
  const above = await outermost(poms, own);
  const members = await poms.withModules(above ?? own);
  const byName = Map.groupBy(members, ({ project }) => textsAt(project, 'artifactId')[0]);
  const owned = await poms.withModules(own);
  const needed = new Set(owned);
  const inherited = new Set(owned);
  for (const pom of needed) {
    const lineage = await poms.lineage(pom);
    for (const parent of lineage) needed.add(parent);
    for (const parent of inherited.has(pom) ? lineage : []) inherited.add(parent);
    const names = [...new Set(artifactsOf(pom))];
    const variable = names.filter((name) => name.includes('${')).slice(0, NAMES_INTERPOLATED);
    for (const name of [...names, ...variable.map((one) => interpolate(one, lineage))])
      for (const module of byName.get(name) ?? []) needed.add(module);
  }
  // Maven finds parents by their path, so only other modules call for the reactor. It then reads every module's pom.
  const top = needed.size > inherited.size ? above : undefined;
  const read = new Set(needed);
  for (const member of top ? members : []) for (const pom of await poms.lineage(member)) read.add(pom);

  const root = Folder.around(
    own.folder,
    [...read].map(({ folder }) => folder),
  );
  if (root.path === own.folder.path) return { needed: [...needed] };
  const fromRoot = (path: string): string => posix.relative(`/${root.path}`, `/${path}`);
  const hasSources = ({ project, folder }: Pom): boolean =>
    modulesOf(project).length === 0 &&
    (!isWithin(folder.path, own.folder.path) || textsAt(project, 'packaging')[0] !== 'pom');
  const places = own.folder.upwards().filter(({ path }) => isWithin(root.path, path));
  const files = [
    ...[...needed].map(({ path }) => path),
    ...places.flatMap((place) => SHARED.map((name) => place.pathOf(name))),
    ...(await namedFiles([...needed], places)),
  ];
  return {
    needed: [...needed],
    top,
    workspace: {
      root,
      from: (top ?? [...needed].find(({ path }) => !isWithin(own.folder.path, path)) ?? own).path,
      folders: [...needed].filter(hasSources).map(({ folder }) => root.relative(folder)),
      files: files.filter((path) => isWithin(root.path, path)).map(fromRoot),
      toolFiles: [...read].filter((pom) => !needed.has(pom)).map(({ path }) => fromRoot(path)),
    },
  };
}
