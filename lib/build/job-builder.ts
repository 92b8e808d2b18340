import { createWriteStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { PassThrough, Transform, type Readable, type Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { exec } from '../kube/exec.ts';
import { lastWarning } from '../kube/logs.ts';
import type { Owned, Pod } from '../kube/objects.ts';
import { isOver, podProblem } from '../kube/pods.ts';
import { milliseconds } from '../support/duration.ts';
import { terminal, transient } from '../support/errors.ts';
import { inMiB, limits } from '../support/limits.ts';
import type { Step } from '../support/step.ts';
import { projectFiles, tarOf, textFiles, type Contents } from './archive.ts';
import type { Builder } from './builder.ts';
import { BUILD_CONTAINER } from './job.ts';
import { AWAIT_EXIT, awaitLayer, collect, FEED, IS_FED } from './job-commands.ts';
import type { BuildPlan } from './plan.ts';
import { buildScript, installs, type LayerName } from './script.ts';
import type { BuildServices } from './services.ts';

const BUFFER = 1024 * 1024;

/** Drives a build Job's pod over exec, so that the pod needs no credential. */
export class JobBuilder implements Builder {
  readonly pod: Pod;
  readonly #services: BuildServices;
  readonly #signal: AbortSignal;

  private constructor(services: BuildServices, pod: Pod, signal: AbortSignal) {
    this.#services = services;
    this.pod = pod;
    this.#signal = signal;
  }

  /** Waits for the Job's container to run. `fed` says whether it already has its source. */
  static async attach(
    services: BuildServices,
    { fn, signal }: Step,
    job: Owned,
  ): Promise<{ builder: Builder; fed: boolean }> {
    const { cluster } = services;
    const created = Date.parse(job.metadata.creationTimestamp);
    const deadline = created + milliseconds(fn.spec.build.timeout);
    for (let round = 1; ; round++) {
      const pod = cluster.pods
        .of(fn.metadata)
        .find(({ metadata }) => metadata.ownerReferences?.[0]?.uid === job.metadata.uid);
      if (pod && isOver(pod)) throw lostPod(pod);
      const problem = pod && podProblem(pod);
      // The kubelet answers exec up to a second before it reports that the container runs.
      if (pod?.spec.nodeName && !problem) {
        const builder = new JobBuilder(services, pod, signal);
        const fed = await builder.#run(IS_FED).then(
          () => true,
          (error: Error) => (/exit code:? 1\b/.test(error.message) ? false : undefined),
        );
        if (fed !== undefined) return { builder, fed };
      }
      if (problem?.terminal) throw terminal(problem.reason, `the build cannot start: ${problem.message}`);
      if (!pod && round % 30 === 0) {
        const refusal = await lastWarning(cluster.kube, job.metadata);
        if (/PodSecurity|denied/.test(refusal ?? ''))
          throw terminal('BuildRefused', `the namespace refuses the build's pod: ${refusal}`);
        if (refusal ?? Date.now() > created + 30_000)
          throw transient('BuildWaiting', `the build has no pod: ${refusal ?? 'it was removed'}`);
      }
      if (Date.now() > deadline)
        throw terminal(
          'BuildTimeout',
          `the build did not start within build.timeout: ${problem?.message ?? 'its pod never ran'}`,
        );
      await sleep(round < 40 ? 60 : 500, undefined, { signal });
    }
  }

  async feed({ project }: BuildPlan, layers: LayerName[]): Promise<void> {
    const { caFile, insecureRegistries } = this.#services.settings;
    const manifests = installs(project, layers) ? project.recipe.install?.manifests : undefined;
    // One at a time, since a committed package cache can be most of the source.
    const originals: Contents = async (visit) => {
      for (const path of manifests?.paths.filter((one) => project.source.files.has(one)) ?? [])
        await textFiles('app/', { [path]: await project.source.read(path) })(visit);
    };
    const registries = insecureRegistries.map(
      (host) => `[[registry]]\nlocation = ${JSON.stringify(host)}\ninsecure = true`,
    );
    const contents = [
      textFiles('work/', {
        ...project.recipe.jobFiles,
        'build.sh': buildScript(project, layers),
        'registries.conf': ['unqualified-search-registries = ["docker.io"]', ...registries].join('\n'),
        ...(caFile && { 'ca.crt': await readFile(caFile) }),
      }),
      originals,
      textFiles('app/', manifests?.generated ?? {}),
      // An install must not see the source, which is not in its key.
      ...(layers.includes('app') ? [projectFiles(manifests ? 'work/source/' : 'app/', project, 'includes')] : []),
    ];
    await this.#run(FEED, { input: () => tarOf(contents, false).compose(createGzip({ level: 1 })) as Readable });
  }

  async download(layer: LayerName, file: string, compressed: boolean): Promise<void> {
    const size = await this.#number(awaitLayer(layer));
    checkSize(size);
    const input = new PassThrough();
    const broken = (): Error =>
      transient('LayerIncomplete', `the layer "${layer}" did not arrive as the build made it`);
    let left = size;
    const counted = new Transform({
      highWaterMark: BUFFER,
      transform(chunk: Buffer, _encoding, done) {
        left -= chunk.length;
        if (left === 0) input.end();
        done(left >= 0 ? null : broken(), chunk);
      },
      flush: (done) => done(left === 0 ? null : broken()),
    });
    await Promise.all([
      pipeline(counted, createWriteStream(file, { highWaterMark: BUFFER })),
      compressed && pipeline(counted, createGunzip({ chunkSize: BUFFER }), checkExpanded),
      this.#run(collect(layer), { input: () => input, output: counted }),
    ]);
  }

  exitCode(): Promise<number> {
    return this.#number(AWAIT_EXIT);
  }

  async #number(command: string[]): Promise<number> {
    const output = new PassThrough();
    const [printed] = await Promise.all([text(output), this.#run(command, { output })]);
    if (!/^\d+\n$/.test(printed)) throw transient('BuildUnreadable', "the build's pod did not answer in full");
    return Number(printed);
  }

  #run(command: string[], streams?: { input?: () => Readable; output?: Writable }): Promise<void> {
    return exec(this.#services.cluster.kube, this.pod.metadata, BUILD_CONTAINER, {
      command,
      ...streams,
      signal: this.#signal,
    });
  }
}

function checkSize(size: number): void {
  if (size > limits.layerSize)
    throw terminal('ImageTooLarge', `the build made a layer over the limit of ${inMiB(limits.layerSize)}; ship less`);
}

/** The build chose the compressed bytes, and both crane and the nodes will have to expand them. */
async function checkExpanded(chunks: AsyncIterable<Buffer>): Promise<void> {
  let size = 0;
  for await (const { length } of chunks) checkSize((size += length));
}

export function lostPod(pod: Pod | undefined): Error {
  const ending = pod?.status.containerStatuses?.[0]?.state?.terminated;
  if (ending?.reason === 'OOMKilled')
    return terminal('BuildFailed', 'the build ran out of memory; raise build.resources.limits.memory');
  if (ending?.reason === 'StartError')
    return terminal('BuildFailed', 'the base image cannot run a build; use one that has sh and GNU tar');
  return transient('BuildLost', `the build's pod is gone: ${pod?.status.message ?? 'it was evicted or deleted'}`);
}
