import { randomUUID } from 'node:crypto';
import type { FunctionResource } from '../../../crds/function.ts';
import type { Upload } from '../../../crds/source.ts';
import { KubeError } from '../../../lib/kube/client.ts';
import { API_VERSION, kinds } from '../../../lib/kube/kinds.ts';
import { annotations } from '../../../lib/kube/names.ts';
import { findCondition } from '../../../lib/kube/objects.ts';
import { CLI_MANAGER, connect } from '../cluster.ts';
import type { ClusterOptions, OutputOptions, Pair, WaitOptions } from '../options.ts';
import { printData } from '../output.ts';
import { conclude, follow, holds, isSettled } from '../progress.ts';

interface DeployOptions extends ClusterOptions, OutputOptions, WaitOptions {
  git?: string;
  image?: string;
  from?: string;
  watch?: boolean;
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
  const { git, image, from } = options;
  if (!git && !image && !from) throw new Error('say what to deploy, with --from DIR, --git URL or --image NAME');
  if (options.watch && !from) throw new Error('--watch needs a folder to watch; add --from DIR');
  if (options.dryRun) {
    const metadata = { name, namespace: options.namespace };
    return printData({ apiVersion: API_VERSION, kind: 'Function', metadata, spec: specOf(options) }, options.output);
  }
  const cluster = connect(options);
  const poll = git && randomUUID();
  const metadata = { name, namespace: cluster.namespace, annotations: poll ? { [annotations.poll]: poll } : undefined };
  const apply = (upload?: Upload): Promise<FunctionResource> =>
    cluster.kube
      .apply<FunctionResource>(kinds.function, { metadata, spec: specOf(options, upload) }, CLI_MANAGER)
      .catch(explainOtherSource);
  const folder =
    from && new (await import('./deploy-folder.ts')).FolderRelease(cluster, name, { ...options, from }, apply);
  if (folder && options.watch) return folder.watch();

  const applied = folder ? await folder.once() : await apply();
  if (!options.wait) return options.output ? printData(applied, options.output) : console.log(`${name} applied`);
  const fn = await follow(cluster, applied, options.timeout, (one) => isSettled(one) && (!poll || hasPolled(one)));
  const following = findCondition(fn, 'Following');
  if (following?.status === 'False' && holds(fn, 'Ready')) throw new Error(following.message);
  await conclude(fn, holds(fn, 'Ready'), options);
}

/** True once the operator has acted on the commit that the remote had when it was asked, or never will. */
function hasPolled({ metadata, spec, status }: FunctionResource): boolean {
  return spec.suspend || !status.attempt || status.handled?.poll === metadata.annotations?.[annotations.poll];
}

function explainOtherSource(cause: unknown): never {
  if (!(cause instanceof KubeError) || !/set either (git or inline|source or image)/.test(cause.message)) throw cause;
  throw new Error(
    'that Function has another kind of source, which something else applied; choose another name, or remove it there',
    { cause },
  );
}

function specOf(options: DeployOptions, upload?: Upload): object {
  const { git, image, revision, path, gitSecret, runtime, env, replicas, port, verify } = options;
  const expect = typeof verify === 'string' ? { bodyContains: verify } : undefined;
  return {
    source: upload
      ? { upload }
      : git && { git: { url: git, revision, path, secretRef: gitSecret && { name: gitSecret } } },
    image,
    build: runtime && { runtime },
    deploy: (env ?? replicas ?? port) === undefined ? undefined : { replicas, port, env },
    invoke: verify === undefined ? undefined : { expect },
  };
}
