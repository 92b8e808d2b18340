// Other versions of the operator, as images in the sandbox's registry.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { packagePath } from '../../../src/bootstrap/package.ts';
import { OPERATOR_NAMESPACE } from '../../../src/sandbox/network.ts';
import { crane, helm, IMAGES, kubectl, run, sandbox } from '../index.ts';

/** Today's image with another `dist` on top. Returns the Helm argument that installs it. */
async function imageWith(dist: string, tag: string): Promise<string> {
  const { repository, digest } = parse(readFileSync(sandbox.valuesFile, 'utf8')).image;
  const layer = join(dist, '../layer.tar');
  await run(['tar', '-cf', layer, '--transform=s,^,app/,', '-C', join(dist, '..'), 'dist']);
  const pushed = await crane(
    'append',
    '--insecure',
    '-b',
    `${repository}@${digest}`,
    '-f',
    layer,
    '-t',
    `${repository}:${tag}`,
  );
  return `--set=image.digest=${pushed.split('@')[1]}`;
}

/** The sandbox's values as a chart from before `runtimes` takes them: one image for each runtime. */
function writeEarlierValues(file: string): string {
  const values = parse(readFileSync(sandbox.valuesFile, 'utf8'));
  const { node, python, go, buildah } = IMAGES;
  const images = { node, python, go, static: IMAGES.static, buildah };
  writeFileSync(file, stringify({ ...values, runtimes: undefined, images }));
  return file;
}

/** Builds a commit of this repository, and installs it with its own chart in place of the running operator. */
export async function installCommit(commit: string): Promise<void> {
  const checkout = mkdtempSync(sandbox.path('checkout-'));
  await run(['sh', '-c', 'git archive "$0" | tar -x -C "$1"', commit, checkout], { cwd: packagePath('.') });
  symlinkSync(packagePath('node_modules'), join(checkout, 'node_modules'));
  await run([process.execPath, join(checkout, 'src/bootstrap/build.js'), 'operator', 'workflows', 'entrypoints']);
  const image = await imageWith(join(checkout, 'dist'), commit);
  const namespace = `--namespace=${OPERATOR_NAMESPACE}`;
  await helm(
    'upgrade',
    'funcflow',
    join(checkout, 'deploy/chart'),
    namespace,
    '--values',
    writeEarlierValues(join(checkout, 'values.yaml')),
    '--force-conflicts',
    image,
  );
  await kubectl(namespace, 'rollout', 'status', 'deployment/funcflow', '--timeout=120s');
}

/** Today's operator with some of its built code replaced, as a later version might. Returns its Helm argument. */
export function laterVersion(edits: [file: string, before: string, after: string][]): Promise<string> {
  const dist = join(mkdtempSync(sandbox.path('later-')), 'dist');
  mkdirSync(dist);
  for (const file of new Set(edits.map(([name]) => name))) cpSync(packagePath(`dist/${file}`), join(dist, file));
  for (const [file, before, after] of edits) {
    const code = readFileSync(join(dist, file), 'utf8');
    if (!code.includes(before)) throw new Error(`dist/${file} no longer has: ${before}`);
    writeFileSync(join(dist, file), code.replace(before, after));
  }
  return imageWith(dist, 'later');
}
