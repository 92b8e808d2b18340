import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { answer, buildLog, released, server, stalled, topLayer } from '../../support/building/index.ts';
import { crane, expect, Repo, test, type Files, type Namespace } from '../../support/index.ts';

const GSON =
  '<dependency><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId><version>2.11.0</version></dependency>';
const MAIN = 'src/main/java/shop/Main.java';

function pom(name: string, body = ''): string {
  return `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version>${body}</project>`;
}

/** A server that answers with a Java expression. */
function main(expression: string): string {
  return `package shop;
public class Main {
  public static void main(String[] args) throws Exception {
    com.sun.net.httpserver.HttpServer server = com.sun.net.httpserver.HttpServer.create(new java.net.InetSocketAddress(Integer.parseInt(System.getenv("PORT"))), 0);
    server.createContext("/", exchange -> {
      byte[] body = String.valueOf(${expression}).getBytes();
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
      exchange.close();
    });
    server.start();
  }
}`;
}

function word(text: string): string {
  return `package words; public class Word { public static String get() { return "${text}"; } }`;
}

async function apply(ns: Namespace, files: Files, path?: string, build: object = {}): Promise<Repo> {
  const repo = await Repo.create(files);
  await ns.applyFunction('app', { source: { git: { url: repo.url, path, interval: '1s' } }, build });
  return repo;
}

async function layersOf(image: string): Promise<string[]> {
  return JSON.parse(await crane('manifest', image)).layers.map(({ digest }: { digest: string }) => digest);
}

test('the example: a source change downloads nothing, and keeps the layer of libraries', async ({ ns }) => {
  const repo = await Repo.create({}, { from: 'examples/java' });
  await ns.applyFunction('app', {
    source: { git: { url: repo.url, interval: '1s' } },
    deploy: { resources: { limits: { memory: '512Mi' } } },
  });
  const first = (await released(ns, 'app')).status.image;
  expect(JSON.parse(await answer(ns, 'app', '/?name=Ada'))).toEqual({ message: 'Hello, Ada!' });
  expect(Object.keys(await topLayer(first, 3))).toContain('app/.funcflow/lib/gson-2.11.0.jar');

  await repo.commit({
    'src/main/java/hello/Server.java': null,
    [MAIN]: main('Runtime.getRuntime().maxMemory() >> 20'),
  });
  const second = (await released(ns, 'app', 2)).status.image;
  await expect.poll(async () => Number(await answer(ns, 'app')), { timeout: 30_000 }).toBeGreaterThan(200);
  expect(Number(await answer(ns, 'app'))).toBeLessThanOrEqual(256);
  expect(await buildLog(ns, 'app', 2)).not.toContain('Downloading');
  expect((await layersOf(second)).at(-3)).toBe((await layersOf(first)).at(-3));
});

test('a shaded module on Java 17 is built with its sibling, and without a broken one', async ({ ns }) => {
  const parent = '<parent><groupId>shop</groupId><artifactId>all</artifactId><version>1</version></parent>';
  const uses = `<dependencies>${GSON}<dependency><groupId>shop</groupId><artifactId>words</artifactId><version>1</version></dependency></dependencies>`;
  const shade = `<build><plugins><plugin><artifactId>maven-shade-plugin</artifactId><version>3.6.0</version>
    <executions><execution><goals><goal>shade</goal></goals></execution></executions></plugin></plugins></build>`;
  const files = {
    '.sdkmanrc': 'java=17.0.9-tem',
    'pom.xml': pom(
      'all',
      '<packaging>pom</packaging><modules><module>api</module><module>words</module><module>other</module></modules>',
    ),
    'api/pom.xml': pom('api', parent + uses + shade),
    [`api/${MAIN}`]: main(
      'new com.google.gson.Gson().toJson(words.Word.get() + System.getProperty("java.specification.version"))',
    ),
    'words/pom.xml': pom('words', parent),
    'words/src/main/java/words/Word.java': word('one'),
    'other/pom.xml': pom('other', parent),
    'other/src/main/java/Broken.java': 'broken',
  };
  const repo = await apply(ns, files, 'api');
  const { image } = (await released(ns, 'app')).status;
  expect(await answer(ns, 'app')).toBe('"one17"');
  expect((await topLayer(image, 2))['app/api/target/api-1.jar']?.size).toBeLessThan(50_000);

  await repo.commit({ 'words/src/main/java/words/Word.java': word('two') });
  await released(ns, 'app', 2);
  await expect.poll(() => answer(ns, 'app'), { timeout: 30_000 }).toBe('"two17"');
});

test("the Secret's settings.xml is Maven's", async ({ ns }) => {
  await ns.applySecret('packages', { 'settings.xml': '<settings><offline>true</offline></settings>' });
  await apply(ns, { 'pom.xml': pom('app'), [MAIN]: main('1') }, undefined, { packagesSecretRef: { name: 'packages' } });
  expect((await stalled(ns, 'app')).message).toContain('offline mode');
});

test("a Gradle subproject is built with the wrapper's distribution, and with no other", async ({ ns }) => {
  const distribution = await Repo.create({
    'gradle-7.6/bin/gradle': '#!/bin/sh\necho from the wrapper\nexec /usr/bin/gradle "$@"',
  });
  await distribution.git('archive', '--output=gradle.zip', 'HEAD');
  const zip = readFileSync(`${distribution.dir}/gradle.zip`);
  const { url } = await Repo.create(server(`Buffer.from('${zip.toString('hex')}', 'hex')`));
  await ns.applyFunction('mirror', { source: { git: { url } } });
  const mirror = (await released(ns, 'mirror')).status.url;
  const wrapper = (host: string, checksum: string) => ({
    'gradle/wrapper/gradle-wrapper.properties': `distributionUrl=${host}/gradle-7.6-bin.zip\ndistributionSha256Sum=${checksum}`,
  });

  const files = {
    ...wrapper(mirror, 'abc'),
    'settings.gradle': "include 'api', 'words'",
    'words/build.gradle': "plugins { id 'java-library' }",
    'words/src/main/java/words/Word.java': word('gradle'),
    'api/build.gradle': `plugins { id 'application' }
      repositories { mavenCentral() }
      dependencies { implementation project(':words'); implementation 'com.google.code.gson:gson:2.11.0' }
      application { mainClass = 'shop.Main' }`,
    [`api/${MAIN}`]: main('new com.google.gson.Gson().toJson(words.Word.get())'),
    'api/src/main/java/Tool.java': 'class Tool { public static void main(String[] args) {} }',
  };
  const repo = await apply(ns, files, 'api');
  expect((await stalled(ns, 'app')).message).toContain('does not match distributionSha256Sum');

  await repo.commit(wrapper(mirror.replace('http:', 'https:').replace(/(:\d+)?$/, ':80'), ''));
  expect((await stalled(ns, 'app', 2)).message).toMatch(
    /asks for gradle 7\.6, which could not be downloaded.*another major version/s,
  );

  await repo.commit(wrapper(mirror, createHash('sha256').update(zip).digest('hex')));
  await released(ns, 'app', 3);
  expect(await buildLog(ns, 'app', 3)).toContain('from the wrapper');
  expect(await answer(ns, 'app')).toBe('"gradle"');
});
