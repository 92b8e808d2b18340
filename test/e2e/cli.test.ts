import { afterAll, beforeAll, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { describe, eventually, expect, Namespace, Repo, run, type RunOptions } from '../support/index.ts';
import { neverReady, witnessFiles } from '../support/witness.ts';

let ns: Namespace;
let repo: Repo;

const cli = (args: string[], options: RunOptions = {}) =>
  run(['funcflow', ...args, '-n', ns.name], { reject: false, ...options });
const deploy = (...args: string[]) => cli(['deploy', 'hello', '--git', repo.url, ...args]);
const version = async () => JSON.parse(await ns.funcflow('invoke', 'hello')).version;

beforeAll(async () => void ([ns, repo] = await Promise.all([Namespace.create(), Repo.create(witnessFiles)])));
afterAll(() => ns.remove());

describe("the CLI, through a Function's life", () => {
  test('deploy --dry-run prints the resource and changes nothing', async () => {
    const { stdout } = await deploy('--env', 'A=yes=no', '--replicas', '0', '--dry-run');
    expect(parse(`${stdout}`).spec).toEqual({
      source: { git: { url: repo.url } },
      deploy: { replicas: 0, env: [{ name: 'A', value: 'yes=no' }] },
    });
    expect(await ns.list('Function')).toEqual([]);
  });

  test('deploy shows each stage, with no colour off a terminal', async () => {
    const { exitCode, stdout, stderr } = await deploy('--env', 'VERSION=one', '--verify', 'one');
    expect(stderr).toMatch(/clone +done[^]*push +done[^]*deploy +done[^]*invoke +done[^]*promote +done/);
    expect(stderr).not.toContain('\u001B');
    expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: `hello is Ready: http://hello.${ns.name}.svc` });
  });

  test('status shows stages with durations, lists, prints data, and works as a kubectl plugin', async () => {
    expect(await ns.funcflow('status', 'hello')).toMatch(
      new RegExp(`Phase: +Ready[^]*${repo.head}[^]*deploy +done +\\d`),
    );
    expect((await run(['kubectl', 'funcflow', '-n', ns.name, 'status'])).stdout).toMatch(/hello +Ready +1\/1/);
    expect(JSON.parse(await ns.funcflow('status', 'hello', '-o', 'json')).status.commit).toBe(repo.head);
    expect(parse(await ns.funcflow('status', '-o', 'yaml')).items).toHaveLength(1);
    expect(await ns.funcflow('status', '-A')).toMatch(new RegExp(`${ns.name} +hello +Ready`));
    expect((await run(['funcflow', '__complete', '--', 'logs', '-n', ns.name, 'h'])).stdout).toBe('hello');
  });

  test('invoke prints the answer, and fails on a bad one', async () => {
    const good = await cli(['invoke', 'hello', '-X', 'put', '-H', 'X-A: b', '-f', '-'], { input: 'héllo' });
    expect(JSON.parse(`${good.stdout}`)).toMatchObject({ method: 'PUT', body: 'héllo', headers: { 'x-a': 'b' } });
    const bad = await cli(['invoke', 'hello', '--path', '/missing']);
    expect(bad).toMatchObject({ exitCode: 1, stdout: 'no such thing', stderr: expect.stringMatching(/error: .*404/) });
  });

  test('a signal that makes no sense fails with the reason, each time', async () => {
    const refused = { exitCode: 1, stderr: 'error: Ignored rollback: there is no earlier good release' };
    expect(await cli(['rollback', 'hello'])).toMatchObject(refused);
    expect(await cli(['rollback', 'hello', '--no-wait'])).toMatchObject(refused);
  });

  test('logs prints the log, and -f follows it into the next release', async () => {
    expect(await ns.funcflow('logs', 'hello')).toMatch(/^listening\n[^]*called \/missing$/);
    expect(await ns.funcflow('logs', 'hello', '--since=1h')).toContain('called /missing');
    await eventually(async () => expect(await ns.funcflow('logs', 'hello', '--since=1s')).toBe(''));
    const following = cli(['logs', 'hello', '-f', '--tail', '5']);
    onTestFinished(() => void following.kill());
    let output = '';
    following.stdout?.on('data', (chunk) => (output += chunk));
    expect((await deploy('--env', 'VERSION=two')).exitCode).toBe(0);
    await ns.funcflow('invoke', 'hello', '--path', '/followed');
    await eventually(() => expect(output).toMatch(/\[hello-1-.*called \/missing[^]*\[hello-2-.*called \/followed/));
  });

  test('rollback serves the release before, and rebuild makes a new one', async () => {
    expect(await ns.funcflow('rollback', 'hello')).toContain('hello is RolledBack');
    expect(await version()).toBe('one');
    expect(await ns.funcflow('rebuild', 'hello')).toContain('hello is Ready');
    expect(await version()).toBe('two');
  });

  test('cancel stops a release, and retry runs it again', async () => {
    await ns.patch('Function', 'hello', { spec: { deploy: neverReady } });
    await ns.waitForPhase('hello', 'Deploying');
    expect(await ns.funcflow('cancel', 'hello')).toBe('hello is Cancelled');
    const { exitCode, stderr } = await cli(['retry', 'hello', '--timeout', '3s']);
    expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringMatching(/error: timed out/) });
    await ns.waitFor('hello', ({ status }) => status.attempt.trigger === 'Retry');
    await ns.funcflow('cancel', 'hello');
  });

  test('history lists the releases, newest first', async () => {
    const triggers = JSON.parse(await ns.funcflow('history', 'hello', '-o', 'json')).map(
      (release: any) => release.trigger,
    );
    expect(triggers).toEqual(['Retry', 'SpecChanged', 'Rebuild', 'Rollback', 'SpecChanged', 'Created']);
    expect(await ns.funcflow('history', 'hello')).toMatch(/^4 \(serving\) +(Baking|Succeeded) +Rebuild/m);
  });

  test('import and manifestwork print what the cluster accepts, and deploy takes an image', async () => {
    const { image } = (await ns.get('Function', 'hello')).status;
    const stack = `functions: {copy: {image: "${image}", secrets: [a, b], environment: {debug: yes}}}`;
    const { stdout: input } = await cli(['import', '-'], { input: stack });
    const work = await run(['funcflow', 'manifestwork', '-f', '-', '--cluster', 'edge'], { input: `${input}` });
    const [manifest] = parse(`${work.stdout}`).spec.workload.manifests;
    const applied = await run(['kubectl', 'apply', '--dry-run=server', '-f', '-'], { input: JSON.stringify(manifest) });
    expect(applied.stdout).toContain('function.funcflow.dev/copy created');
    expect(await ns.funcflow('deploy', 'prebuilt', '--image', image, '--replicas', '0')).toContain('prebuilt is Ready');
  });
});

test("a failed build's log can be followed, and read after its Job is gone", async () => {
  const scripts = {
    build: 'node -e "console.log(`the-compiler-` + `complains`); process.exit(1)"'.replaceAll('`', "'"),
  };
  const broken = await Repo.create({
    'package.json': JSON.stringify({ scripts }),
    'tsconfig.json': '{}',
    'index.ts': '',
  });
  await ns.funcflow('deploy', 'broken', '--git', broken.url, '--runtime', 'typescript', '--no-wait');
  const [followed, deployed] = await Promise.all([
    cli(['logs', 'broken', '--build', '-f']),
    cli(['deploy', 'broken', '--git', broken.url, '--runtime', 'typescript']),
  ]);
  expect(followed.stdout).toContain('the-compiler-complains');
  expect(deployed).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('error: broken is Failed') });
  await eventually(async () => (await ns.list('Job')).length === 0);
  expect(await ns.funcflow('logs', 'broken', '--build')).toContain('the-compiler-complains');
});
