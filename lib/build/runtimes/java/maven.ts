import { posix } from 'node:path';
import { terminal } from '../../../support/errors.ts';
import { lines, shellWords } from '../../shell.ts';
import type { Context } from '../runtime.ts';
import { allTexts, elementsAt, interpolate, Poms, textsAt, type Pom } from './pom.ts';
import { artifactsOf, reactorOf } from './reactor.ts';
import { wrapperOf, type Level, type Tool } from './tool.ts';
import { levelOf, springBootCeiling } from './version.ts';

const LEVELS = ['maven.compiler.release', 'maven.compiler.target', 'maven.compiler.source', 'java.version'];
const MAIN_CLASS = /^((exec\.)?mainClass|main[.-]class|start-class)$/;
// The last version that runs on every Maven 3 that wrappers name.
const CLASSPATH = [
  'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath',
  '-DincludeScope=runtime',
  '-Dmdep.outputFile=target/funcflow.classpath',
];

/** The nearest pom's level. The compiler plugin's own settings win over the properties. */
function sourceLevel(lineage: Pom[]): Level[] {
  const configured = lineage.flatMap(({ project, path }) =>
    ['build/plugins/plugin', 'build/pluginManagement/plugins/plugin']
      .flatMap((at) => elementsAt(project, at))
      .filter((plugin) => textsAt(plugin, 'artifactId').includes('maven-compiler-plugin'))
      .flatMap((plugin) =>
        ['release', 'target', 'source'].flatMap((name) => textsAt(plugin, `configuration/${name}`)).slice(0, 1),
      )
      .slice(0, 1)
      .map((text) => ({ text, path })),
  );
  const properties = LEVELS.flatMap((name) =>
    lineage.flatMap(({ project, path }) =>
      textsAt(project, `properties/${name}`)
        .slice(0, 1)
        .map((text) => ({ text, path })),
    ),
  );
  return [...configured, ...properties]
    .flatMap(({ text, path }) => levelOf(interpolate(text, lineage), path))
    .slice(0, 1);
}

function springBootVersion(lineage: Pom[]): string | undefined {
  const declared = lineage.flatMap(({ project }) => [
    ...elementsAt(project, 'parent'),
    ...elementsAt(project, 'dependencyManagement/dependencies/dependency'),
  ]);
  const boot = declared.find((one) =>
    /^spring-boot-(starter-parent|dependencies)$/.test(textsAt(one, 'artifactId')[0] ?? ''),
  );
  return boot === undefined ? undefined : interpolate(textsAt(boot, 'version')[0] ?? '', lineage);
}

export async function maven({ folder }: Context): Promise<Tool> {
  const poms = new Poms();
  const own = await poms.at(folder, '.');
  if (!own)
    throw terminal(
      'InvalidSource',
      'a Java function needs a pom.xml or a build.gradle; add one, or check source.git.path',
    );
  const { needed, top, workspace } = await reactorOf(poms, own);
  const root = workspace?.root ?? folder;
  const wrapper = await wrapperOf(
    'Maven',
    folder.upwards().slice(0, folder.upwards().length - root.upwards().length + 1),
  );
  const [lineage, modules] = [await poms.lineage(own), await poms.withModules(own)];
  const floors = [];
  for (const pom of needed)
    if (pom === own || textsAt(pom.project, 'packaging')[0] !== 'pom')
      floors.push(...sourceLevel(await poms.lineage(pom)));

  const artifacts = new Set(needed.flatMap(artifactsOf));
  const texts = needed.flatMap(({ project }) => allTexts(project));
  const plugins = lineage.flatMap(({ project }) => textsAt(project, 'build/plugins/plugin/artifactId'));
  const isPackaged =
    plugins.includes('quarkus-maven-plugin') ||
    (plugins.includes('spring-boot-maven-plugin') && artifacts.has('spring-boot-starter-parent'));
  const fromHere = ({ path }: Pom): string => posix.relative(`/${folder.path}`, `/${path}`);
  const flags = [
    '-B',
    // Another module's tests must be compiled for the one that depends on them.
    texts.some(([name, text]) => text === 'test-jar' || (name === 'classifier' && text === 'tests'))
      ? '-DskipTests'
      : '-Dmaven.test.skip',
    // A build has no .git to describe.
    ...(artifacts.has('git-commit-id-maven-plugin') || artifacts.has('git-commit-id-plugin')
      ? ['-Dmaven.gitcommitid.skip']
      : []),
    // Without this profile, Vaadin starts a development server.
    ...(artifacts.has('vaadin-maven-plugin') && texts.some(([name, text]) => name === 'id' && text === 'production')
      ? ['-Pproduction']
      : []),
    ...(top
      ? ['-f', fromHere(top), '-pl', modules.map((module) => top.folder.relative(module.folder)).join(), '-am']
      : []),
  ];
  const args = shellWords([...flags, 'package', ...(isPackaged ? [] : CLASSPATH)]);
  const isWar = textsAt(own.project, 'packaging')[0] === 'war' && !artifacts.has('spring-boot-maven-plugin');
  const mainClass = allTexts(own.project).find(([name]) => MAIN_CLASS.test(name))?.[1];
  return {
    language: 'java',
    file: own.path,
    manager: wrapper?.manager ?? { value: "the image's Maven", from: own.path },
    workspace,
    floors,
    ceilings: springBootCeiling(springBootVersion(lineage), own.path),
    setup: lines(
      'use_maven',
      wrapper?.setup,
      // Maven leaves the classes of removed sources, and the jars of earlier versions.
      shellWords(['rm', '-rf', '--', ...needed.map((pom) => posix.join(folder.relative(pom.folder), 'target'))]),
    ),
    command: `mvn ${args}`,
    residentCommand: `resident_mvn ${args}`,
    afterUserCommand:
      isPackaged || top || modules.length > 1 ? undefined : shellWords(['mvn', '-B', '-q', ...CLASSPATH]),
    output: 'target',
    mainClass: mainClass && interpolate(mainClass, lineage),
    advice: isWar
      ? 'pom.xml makes a war, which needs a server: add a Procfile that starts one, such as webapp-runner'
      : undefined,
    uses: (artifact) => artifacts.has(artifact),
    manifests: needed.map(({ path }) => path),
  };
}
