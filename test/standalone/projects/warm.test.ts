import { buildLog } from '../../support/building/index.ts';
import { pythonServer } from '../../support/building/python.ts';
import { expectWarmLikeCold, npmSubject } from '../../support/building/warm.ts';
import { expect, kubectl, test } from '../../support/index.ts';

test.for([2, 3, 4])('npm: a warm build gives the files of a build from nothing, with seed %i', async (seed, { ns }) => {
  await expectWarmLikeCold(ns, await npmSubject(), seed);
});

test.for([1, 2])('pip: a warm build gives the files of a build from nothing, with seed %i', async (seed, { ns }) => {
  const pins: Record<string, string> = { flask: '3.1.0', six: '1.16.0', idna: '3.10', attrs: '24.2.0' };
  const requirements = () => ({
    'requirements.txt': Object.entries(pins)
      .map((pin) => pin.join('=='))
      .join('\n'),
  });
  const changes = {
    upgrade: () => ((pins.six = pins.six === '1.16.0' ? '1.17.0' : '1.15.0'), requirements()),
    remove: () => (delete pins[pins.idna ? 'idna' : 'attrs'], requirements()),
    add: () => (Object.assign(pins, pins.pyyaml ? { tomli: '2.0.1' } : { pyyaml: '6.0.2' }), requirements()),
  };
  const start = { 'main.py': pythonServer('os', '""'), ...requirements() };
  const broken = [
    { 'requirements.txt': 'no such thing' },
    {
      get 'requirements.txt'() {
        return requirements()['requirements.txt'];
      },
    },
  ] as const;
  await expectWarmLikeCold(ns, { start, changes, broken: [...broken] }, seed);
});

test('TypeScript: a warm compiler gives the files of a new one', async ({ ns }) => {
  const manifest = { scripts: { build: 'tsc', start: 'node out/index.js' }, devDependencies: { typescript: '5.9.3' } };
  const config = (target: string) =>
    JSON.stringify({ compilerOptions: { target, outDir: 'out', declaration: true }, include: ['src'] });
  const start = {
    'package.json': JSON.stringify(manifest),
    'tsconfig.json': config('es2022'),
    'src/index.ts': "import { Kind } from './kinds';\nexport const kind = Kind.One ?? 0;",
    'src/kinds.ts': 'export const enum Kind { One = 1 }',
  };
  const changes = {
    // The importing file is not touched, but its output is.
    inline: (step: number) => ({ 'src/kinds.ts': `export const enum Kind { One = ${step + 2} }` }),
    target: (step: number) => ({ 'tsconfig.json': config(step < 4 ? 'es2019' : 'es2020') }),
    file: (step: number) => ({ 'src/more.ts': step < 4 ? 'export const more = 1;' : null }),
  };
  await expectWarmLikeCold(
    ns,
    { start, changes, broken: [{ 'src/bad.ts': 'const n: number = "";' }, { 'src/bad.ts': null }] },
    1,
  );
});

test('Maven: a warm JVM gives the files of a new one', async ({ ns }) => {
  const pom = (gson: string, word: string) => `<project><modelVersion>4.0.0</modelVersion>
    <groupId>example</groupId><artifactId>app</artifactId><version>1</version>
    <properties><maven.compiler.release>21</maven.compiler.release><word>${word}</word></properties>
    <dependencies><dependency><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId><version>${gson}</version></dependency></dependencies>
    <build><resources><resource><directory>src/main/resources</directory><filtering>true</filtering></resource></resources></build>
  </project>`;
  const constant = (value: number) => ({
    'src/main/java/Kinds.java': `class Kinds { static final int ONE = ${value}; }`,
  });
  const start = {
    'pom.xml': pom('2.11.0', 'start'),
    'src/main/resources/word.txt': '${word}',
    'src/main/java/Main.java':
      'public class Main { public static void main(String[] args) { System.out.println(Kinds.ONE); } }',
    ...constant(0),
  };
  const changes = {
    inline: (step: number) => constant(step + 1),
    pom: (step: number) => ({ 'pom.xml': pom(step < 4 ? '2.10.1' : '2.13.1', `word${step}`) }),
    file: (step: number) => ({ 'src/main/java/More.java': step < 4 ? 'class More {}' : null }),
  };
  const bad = 'src/main/java/Bad.java';
  await expectWarmLikeCold(ns, { start, changes, broken: [{ [bad]: 'class {' }, { [bad]: null }] }, 1);
  const [pod] = await ns.list('Pod', 'funcflow.dev/function=warm');
  await kubectl('exec', '-n', ns.name, pod.metadata.name, '--', 'test', '-e', '/work/maven/done');
  expect(await buildLog(ns, 'warm', (await ns.get('Function', 'warm')).status.attempt.number)).toContain(
    'BUILD SUCCESS',
  );
});
