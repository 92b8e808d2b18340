import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readProperties } from '../../../lib/build/runtimes/java/properties.ts';
import { KNATIVE_PROBES } from '../../../lib/support/probes.ts';
import { fingerprint, projectOf, type Texts } from './support.ts';

const tag = (name: string, ...content: string[]) => `<${name}>${content.join('')}</${name}>`;
const pom = (name: string, ...body: string[]) => tag('project', tag('artifactId', name), ...body);
const properties = (values: Record<string, string>) =>
  tag('properties', ...Object.entries(values).map(([name, value]) => tag(name, value)));
const uses = (...names: string[]) =>
  tag('dependencies', ...names.map((name) => tag('dependency', tag('artifactId', name))));
const parent = (name: string, more = '') => tag('parent', tag('artifactId', name), more);
const modules = (...names: string[]) =>
  tag('packaging', 'pom') + tag('modules', ...names.map((name) => tag('module', name)));
const plain = { 'pom.xml': pom('app') };
const level = (release: string) => ({ 'pom.xml': pom('app', properties({ 'maven.compiler.release': release })) });
const boot = (version: string) => ({
  'pom.xml': pom('app', parent('spring-boot-starter-parent', tag('version', version))),
});
const wrapper = (version: string) => ({
  'gradle/wrapper/gradle-wrapper.properties': `distributionUrl=https\\://mirror.test/gradle-${version}-bin.zip`,
});

describe('the version', () => {
  test.each<[string, Texts, string]>([
    ['nothing', plain, '21'],
    ['system.properties', { ...plain, 'system.properties': '# Heroku\r\njava.runtime.version = 1.8\r\n' }, '8'],
    ['a vendor in system.properties', { ...plain, 'system.properties': 'java.runtime.version=zulu-17' }, '17'],
    ['.java-version', { ...plain, '.java-version': 'openjdk64-11.0.2\n' }, '11'],
    ['.sdkmanrc', { ...plain, '.sdkmanrc': 'maven=3.9.6\njava=22.3.r17-grl' }, '17'],
    ['.tool-versions', { ...plain, '.tool-versions': 'java temurin-17.0.9+9' }, '17'],
    ['mise', { ...plain, 'mise.toml': '[tools]\njava = "corretto-23"' }, '23'],
    ['a low source level', level('11'), '21'],
    ['a high source level', level('22'), '25'],
    ['a level that new JDKs dropped', level('1.7'), '17'],
    [
      'a property of a property',
      { 'pom.xml': pom('app', properties({ 'maven.compiler.source': '${jdk}', jdk: '25' })) },
      '25',
    ],
    ['Spring Boot 2.3', boot('2.3.4.RELEASE'), '11'],
    ['Spring Boot 2.7', boot('2.7.5'), '17'],
    ['Spring Boot 3.5', boot('3.5.0'), '21'],
    ['a toolchain', { 'build.gradle': 'java { toolchain {\n  languageVersion = JavaLanguageVersion.of(17) } }' }, '17'],
    ["Kotlin's toolchain", { 'build.gradle.kts': '// jvmToolchain(8)\nkotlin { jvmToolchain(11) }' }, '11'],
    [
      'a toolchain from a property',
      { 'build.gradle': 'JavaLanguageVersion.of(jdk)', 'gradle.properties': 'jdk=25' },
      '25',
    ],
    ['sourceCompatibility', { 'build.gradle.kts': 'java.sourceCompatibility = JavaVersion.VERSION_25' }, '25'],
    ['a Gradle too old for 21', { 'build.gradle': "sourceCompatibility = '1.8'", ...wrapper('8.4') }, '17'],
    ['a Gradle that runs on 21', { 'build.gradle': '', ...wrapper('8.10.2') }, '21'],
  ])('from %s', async (_, files, version) => {
    const { detected, recipe } = await projectOf(files);
    expect([detected.version?.value, recipe.images.run]).toEqual([version, `eclipse-temurin:${version}-jre`]);
  });

  test('a pin below the source level stalls, and build.version replaces both', async () => {
    const files = { ...level('21'), '.java-version': '17' };
    await expect(projectOf(files)).rejects.toThrow('.java-version asks for 17 and pom.xml asks for 21 or later');
    expect((await projectOf(files, { version: '25' })).detected.version?.value).toBe('25');
  });

  test('a toolchain compiles, and a pin runs', async () => {
    const { recipe } = await projectOf({ 'build.gradle': 'JavaLanguageVersion.of(17)', '.java-version': '21' });
    expect(recipe.images).toEqual({ build: 'gradle:jdk17', run: 'eclipse-temurin:21-jre' });
  });
});

describe('commands', () => {
  test('each finding names its file', async () => {
    const files = {
      'build.gradle': 'task stage(dependsOn: build)',
      ...wrapper('8.5'),
      Procfile: 'web: java -jar app.jar',
    };
    expect((await projectOf(files)).detected).toMatchObject({
      manager: { value: expect.stringContaining('Gradle 8.5'), from: 'gradle/wrapper/gradle-wrapper.properties' },
      build: { value: expect.stringMatching(/ stage$/), from: 'build.gradle' },
      start: { value: 'java -jar app.jar', from: 'Procfile' },
    });
  });

  test('build.command replaces the build', async () => {
    const script = (await projectOf(plain, { command: 'mvn -Pprod verify' })).recipe.build?.script;
    expect(script).toContain("sh -ec 'mvn -Pprod verify'");
    expect(script).not.toContain(' package');
  });

  test('a Procfile that runs the build tool stalls', async () => {
    await expect(projectOf({ ...plain, Procfile: 'web: ./mvnw spring-boot:run' })).rejects.toThrow('not in the image');
  });

  test('a war with no server stalls', async () => {
    await expect(projectOf({ 'pom.xml': pom('app', tag('packaging', 'war')) })).rejects.toThrow('needs a server');
  });

  test('a wrapper that names no release stalls', async () => {
    const files = { ...plain, '.mvn/wrapper/maven-wrapper.properties': 'distributionUrl=maven.zip' };
    await expect(projectOf(files)).rejects.toThrow('distributionUrl in .mvn/wrapper/maven-wrapper.properties');
  });

  test("Knative's health endpoints are probed only where they are served", async () => {
    const files = { 'pom.xml': pom('app', uses('quarkus-funqy-knative-events', 'quarkus-smallrye-health')) };
    const settings = ['root-path=/health', 'liveness-path=liveness', 'readiness-path=readiness'];
    const template = {
      ...files,
      'src/main/resources/application.properties': settings.map((line) => `quarkus.smallrye-health.${line}`).join('\n'),
      'src/main/java/functions/Function.java': 'CloudEvent<Output> function(CloudEvent<Input> input)',
    };
    expect((await projectOf(template)).recipe).toMatchObject({ probes: KNATIVE_PROBES, format: 'cloudevent' });
    expect((await projectOf(files)).recipe.probes).toBeUndefined();
  });
});

describe('modules', () => {
  const rules = tag('build', tag('configLocation', '${maven.multiModuleProjectDirectory}/style/rules.xml'));
  const reactor = {
    'pom.xml': pom('all', modules('apps', 'lib', 'util'), rules, tag('dependencyManagement', uses('worker'))),
    'style/rules.xml': '',
    'README.md': '',
    'apps/pom.xml': pom('apps', parent('all'), modules('api', 'worker')),
    'apps/api/pom.xml': pom('api', parent('apps'), uses('lib')),
    'apps/worker/pom.xml': pom('worker', parent('apps')),
    'apps/worker/Worker.java': '',
    'lib/pom.xml': pom('lib', parent('all'), uses('util'), properties({ 'java.version': '25' })),
    'util/pom.xml': pom('util', parent('all')),
    'util/Util.java': '',
  };
  const api = { path: 'apps/api' };

  test('only the needed ones are built', async () => {
    const { detected, source } = await projectOf(reactor, api);
    expect(detected.workspace?.value).toBe('apps/api, lib, util');
    expect(detected.build?.value).toContain('-f ../../pom.xml -pl apps/api -am');
    expect(detected.version?.value).toBe('25');
    expect([source.files.has('apps/worker/pom.xml'), source.files.has('apps/worker/Worker.java')]).toEqual([
      true,
      false,
    ]);
  });

  test.each([
    ['util/Util.java', true],
    ['pom.xml', true],
    ['style/rules.xml', true],
    ['apps/worker/Worker.java', false],
    ['apps/worker/pom.xml', false],
    ['README.md', false],
  ] as const)('a change to %s makes a release: %s', async (path, releases) => {
    const changed = await fingerprint({ ...reactor, [path]: `${reactor[path]}\n` }, api);
    expect(changed !== (await fingerprint(reactor, api))).toBe(releases);
  });

  test('one that needs only its parents is built alone', async () => {
    const { detected, source } = await projectOf(reactor, { path: 'apps/worker' });
    expect(detected.build?.value).not.toContain(' -pl ');
    expect([source.files.has('pom.xml'), source.files.has('lib/pom.xml')]).toEqual([true, false]);
  });

  test("Gradle's settings above the folder bring the whole build", async () => {
    const files = {
      'jvm/settings.gradle': "includeBuild('../lib')",
      'jvm/api/build.gradle': '',
      'lib/build.gradle': '',
      'web/a': '',
    };
    const { source } = await projectOf(files, { path: 'jvm/api' });
    expect([...source.files.keys()].sort()).toEqual([
      'jvm/api/build.gradle',
      'jvm/settings.gradle',
      'lib/build.gradle',
    ]);
  });
});

describe('hostile files', () => {
  const long = (text: string) => text.repeat(900_000 / text.length);
  test.each<[string, Texts]>([
    ['entities', { 'pom.xml': `<!DOCTYPE p [<!ENTITY a "25">]>${level('&a;')['pom.xml']}` }],
    ['a property that doubles', { 'pom.xml': pom('a', properties({ 'java.version': '${x}', x: '${x}'.repeat(60) })) }],
    [
      'a circle of parents and modules',
      { 'pom.xml': pom('a', parent('a', tag('relativePath', '.')), modules('.', '..')) },
    ],
    ['backslashes', { ...plain, 'system.properties': long('\\') }],
    ['continued lines', { ...plain, 'system.properties': long('a\\\n') }],
    ['unfinished calls', { 'build.gradle': long('jvmToolchain( '), 'settings.gradle': long('includeBuild "') }],
  ])('%s change nothing, and take no time', async (_, files) => {
    const started = performance.now();
    expect((await projectOf(files)).detected.version?.value).toBe('21');
    expect(performance.now() - started).toBeLessThan(4000);
  });

  test('a pom with no project is named', async () => {
    await expect(projectOf({ 'pom.xml': 'hello' })).rejects.toThrow('pom.xml is not valid');
  });
});

test('properties are read back however they are written', () => {
  const escaped = (text: string) => text.replace(/[\\=:#! ]/g, '\\$&');
  const word = fc.stringMatching(/^[ -~]{0,8}[!-~]$/);
  const separator = fc.constantFrom('=', ':', ' ', ' = ', '=\\\n  ');
  fc.assert(
    fc.property(fc.array(fc.tuple(word, separator, word)), (entries) => {
      const text = entries.map(([key, between, value]) => escaped(key) + between + escaped(value)).join('\n# note\\\n');
      expect(readProperties(text)).toEqual(new Map(entries.map(([key, , value]) => [key, value])));
    }),
    { seed: 13 },
  );
});
