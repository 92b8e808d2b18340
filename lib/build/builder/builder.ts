import { readFile } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import type { Kube } from '../../kube/client.ts';
import type { Pod } from '../../kube/objects.ts';
import type { Layer } from '../../registry/image.ts';
import { checkLayerSize, saveLayer } from '../../registry/layer-file.ts';
import { transient } from '../../support/errors.ts';
import { hashOf } from '../../support/hash.ts';
import { limits } from '../../support/limits.ts';
import type { Settings } from '../../support/settings.ts';
import { projectFiles, tarOf, textFiles, type Contents } from '../archive.ts';
import { fileVersions } from '../file-versions.ts';
import type { BuildPlan } from '../plan.ts';
import { jobScripts, type Work } from '../script.ts';
import { AWAIT_DEPENDENCIES, AWAIT_END, RUN, RUN_SCRIPT, startCommand, statusCommand } from './commands.ts';
import { Session } from './session.ts';

export interface BuilderStatus {
  /** `same` when it has the build that was asked about, and `spent` when it is of no use for another. */
  verdict: string;
  /** A hash of its copy of the source. */
  source: string;
  /** The keys of the install that builds use, and of the one that was last packed. */
  installed: string;
  shipped: string;
}

/** The operator's side of a pod in which a Function's builds run. The pod needs no credential. */
export class Builder {
  readonly pod: Pod;
  readonly #kube: Kube;
  #session?: Session;
  /** The source as this process last sent it. */
  #sent?: { stamp: string; files: Map<string, string> };

  constructor(kube: Kube, pod: Pod) {
    this.#kube = kube;
    this.pod = pod;
  }

  get session(): Session {
    if (!this.#session?.isOpen) this.#session = new Session(this.#kube, this.pod.metadata);
    return this.#session;
  }

  get isConnected(): boolean {
    return Boolean(this.#session?.isOpen);
  }

  /** Ends any request. The build goes on. */
  disconnect(reason?: unknown): void {
    this.#session?.close(reason);
  }

  async status(key: string): Promise<BuilderStatus> {
    const said = await this.session.run(statusCommand(key));
    const [verdict = '', source = '', installed = '', shipped = ''] = said.trim().split(',');
    return /^[\w,-]+\n$/.test(said)
      ? { verdict, source, installed, shipped }
      : { verdict: 'spent', source, installed, shipped };
  }

  /** Hands over what has changed, and the scripts that do the work. */
  async start(plan: BuildPlan, work: Work, status: BuilderStatus, settings: Settings): Promise<void> {
    const { key, seconds, template } = plan;
    const project = template ? { ...plan.project, generated: template.placeholders } : plan.project;
    const registries = settings.insecureRegistries.map(
      (host) => `[[registry]]\nlocation = ${JSON.stringify(host)}\ninsecure = true`,
    );
    const contents = [
      textFiles('work/job/', {
        ...project.recipe.jobFiles,
        ...jobScripts(plan, work),
        'run.sh': RUN_SCRIPT,
        'registries.conf': ['unqualified-search-registries = ["docker.io"]', ...registries].join('\n'),
      }),
      textFiles('work/', settings.caFile && !this.#sent ? { 'ca.crt': await readFile(settings.caFile) } : {}),
      textFiles('work/run/', { log: '' }),
      manifestsOf(plan, work),
    ];
    const files = work.builds ? fileVersions(project, 'includes') : new Map<string, string>();
    const sent = { stamp: hashOf([...files]), files };
    const known = this.#sent?.stamp === status.source ? this.#sent.files : undefined;
    const changed = [...files].filter(([path, version]) => known?.get(path) !== version).map(([path]) => path);
    const removed = known ? [...known.keys()].filter((path) => !files.has(path)) : ['.'];
    contents.push(
      projectFiles('work/run/changed/', project, changed),
      textFiles('work/', {
        'run/removed': removed.map((path) => `./${path}\0`).join(''),
        'stamps/source': `${sent.stamp}\n`,
      }),
    );
    const input = tarOf(contents).compose(createGzip({ level: 1 })) as Readable;
    await this.session.run(startCommand(key, status.source, seconds), input);
    this.#sent = sent;
  }

  /** Waits until the dependencies are packed. Returns the tag of those that they go on top of, if any. */
  async dependenciesPacked(): Promise<string | undefined> {
    return /^deps-\w+$/m.exec(await this.session.run(AWAIT_DEPENDENCIES))?.[0];
  }

  async ended(): Promise<{ code: number; log: string }> {
    const said = await this.session.run(AWAIT_END);
    const code = /^\d+\n/.exec(said)?.[0];
    if (!code) throw transient('BuildLost', "the build's pod did not answer in full");
    const log = said.slice(code.length);
    // A line that was cut could start in the middle of a secret, which masking would then miss.
    return {
      code: Number(code),
      log: Buffer.byteLength(log) < limits.buildLog ? log : log.slice(log.indexOf('\n') + 1),
    };
  }

  /** Saves a layer of the last build to a file. `undefined` if the build made none. */
  download(name: string, file: string, session = this.session): Promise<Layer | undefined> {
    return session.read(`${RUN}/${name}`, (bytes, size) => {
      checkLayerSize(size);
      return saveLayer(bytes, file);
    });
  }

  /** A small file of the last build. */
  async bytes(name: string): Promise<Buffer> {
    const bytes = await this.session.read(`${RUN}/${name}`, (chunks, size) =>
      size <= limits.registryAnswer ? buffer(chunks) : Promise.reject(missingOutput(name)),
    );
    if (!bytes) throw missingOutput(name);
    return bytes;
  }
}

export function missingOutput(name: string): Error {
  return transient('BuildLost', `the build's pod does not have "${name}" as it should`);
}

/** An install sees only these, since the source is not in its key. */
function manifestsOf({ project: { recipe, source } }: BuildPlan, { installs }: Work): Contents {
  const { paths = [], generated = {} } = (installs && recipe.install?.manifests) || {};
  return async (visit) => {
    // One at a time, since a committed package cache can be most of the source.
    for (const path of paths.filter((one) => source.files.has(one) && !Object.hasOwn(generated, one)))
      await textFiles('work/stamps/manifests.new/', { [path]: await source.read(path) })(visit);
    await textFiles('work/stamps/manifests.new/', generated)(visit);
  };
}
