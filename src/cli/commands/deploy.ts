import type { FunctionResource } from '../../../crds/function.ts';
import { API_VERSION, kinds } from '../../../lib/kube/kinds.ts';
import { CLI_MANAGER, connect } from '../cluster.ts';
import type { ClusterOptions, OutputOptions, Pair, WaitOptions } from '../options.ts';
import { printData } from '../output.ts';
import { conclude, follow, holds } from '../progress.ts';

interface DeployOptions extends ClusterOptions, OutputOptions, WaitOptions {
  git?: string;
  image?: string;
  revision?: string;
  path?: string;
  gitSecret?: string;
  runtime?: string;
  env?: Pair[];
  replicas?: number;
  port?: number;
  verify?: string | true;
  dryRun?: boolean;
}

export async function deploy(name: string, options: DeployOptions): Promise<void> {
  const spec = specOf(options);
  if (options.dryRun) {
    const metadata = { name, namespace: options.namespace };
    return printData({ apiVersion: API_VERSION, kind: 'Function', metadata, spec }, options.output);
  }
  const cluster = connect(options);
  const manifest = { metadata: { name, namespace: cluster.namespace }, spec };
  const applied = await cluster.kube.apply<FunctionResource>(kinds.function, manifest, CLI_MANAGER);
  if (!options.wait) return options.output ? printData(applied, options.output) : console.log(`${name} applied`);
  const fn = await follow(cluster, applied, options.timeout);
  await conclude(fn, holds(fn, 'Ready'), options);
}

function specOf({
  git,
  image,
  revision,
  path,
  gitSecret,
  runtime,
  env,
  replicas,
  port,
  verify,
}: DeployOptions): object {
  if (!git && !image) throw new Error('say what to deploy, with --git URL or --image NAME');
  const expect = typeof verify === 'string' ? { bodyContains: verify } : undefined;
  return {
    source: git && { git: { url: git, revision, path, secretRef: gitSecret && { name: gitSecret } } },
    image,
    build: runtime && { runtime },
    deploy: (env ?? replicas ?? port) === undefined ? undefined : { replicas, port, env },
    invoke: verify === undefined ? undefined : { expect },
  };
}
