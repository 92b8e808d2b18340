import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa, ExecaError } from 'execa';
import { LRUCache } from 'lru-cache';
import { Batcher } from '../support/batcher.ts';
import { isTerminal, terminal, transient } from '../support/errors.ts';
import { checkHost, explainGuard, upstreamFor } from '../support/guard.ts';
import { hashOf } from '../support/hash.ts';
import { Lanes } from '../support/lanes.ts';
import { withScratch } from '../support/scratch.ts';
import type { Settings } from '../support/settings.ts';
import { cut } from '../support/text.ts';
import type { ImageConfig } from './image-config.ts';
import { parseImageName } from './image-name.ts';
import { OPERATOR_LOGIN, type Keychain } from './keychain.ts';

interface Call {
  program?: 'crane' | 'cosign';
  args: string[];
  /** Every image that the call touches. */
  images: string[];
  env?: Record<string, string>;
  signal?: AbortSignal;
  timeout?: number;
}

/** Talks to registries through crane. */
export class Registry {
  readonly #settings: Settings;
  readonly #guardUrl: string;
  readonly #lookups = new Batcher<string>(300);
  readonly #processes = new Lanes(8);
  readonly #bases = new LRUCache<string, string>({ max: 200, ttl: 5 * 60_000 });
  readonly #configs = new LRUCache<string, ImageConfig>({ max: 200 });

  constructor(settings: Settings, guardUrl: string) {
    this.#settings = settings;
    this.#guardUrl = guardUrl;
  }

  /** Names an image by its digest. With an architecture, an index gives way to that platform's image. */
  async pin(keychain: Keychain, image: string, architecture?: string): Promise<string> {
    const platform = architecture ? [`--platform=linux/${architecture}`] : [];
    const digest = await this.#lookUp(keychain, ['digest', ...platform, '--', image], image);
    return `${parseImageName(image).repository}@${digest}`;
  }

  /** Pins one of the operator's base images. Public registries limit such lookups, so an answer lasts five minutes. */
  async pinBase(keychain: Keychain, image: string, architecture: string, fresh = false): Promise<string> {
    const key = hashOf([image, architecture, keychain.loginFor(parseImageName(image).repository)]);
    const known = fresh ? undefined : this.#bases.get(key);
    if (known) return known;
    const pinned = await this.pin(keychain, image, architecture);
    this.#bases.set(key, pinned);
    return pinned;
  }

  /** Like `pin`, but an image that is not there is `undefined`. */
  find(keychain: Keychain, image: string): Promise<string | undefined> {
    return this.pin(keychain, image).catch((error: unknown) => {
      if (isTerminal(error) && error.type === 'ImageNotFound') return undefined;
      throw error;
    });
  }

  /** The configuration of an image that is named by digest. */
  async config(keychain: Keychain, pinned: string, architecture: string): Promise<ImageConfig> {
    const key = hashOf([pinned, architecture, keychain.dockerConfig([parseImageName(pinned).repository])]);
    let config = this.#configs.get(key);
    if (!config) {
      const json = await this.#lookUp(keychain, ['config', `--platform=linux/${architecture}`, '--', pinned], pinned);
      config = (JSON.parse(json) as { config?: ImageConfig }).config ?? {};
      this.#configs.set(key, config);
    }
    return config;
  }

  /** Adds layers and settings to an image, and pushes the result. Returns it by digest. */
  async derive(keychain: Keychain, from: string, to: string, flags: string[], signal: AbortSignal): Promise<string> {
    const args = ['mutate', ...flags, `--tag=${to}`, '--', from];
    return pinnedTo(to, await this.run(keychain, { args, images: [from, to], signal }));
  }

  /** Pushes an image from a file in Docker's archive format. Returns it by digest. */
  async pushArchive(keychain: Keychain, file: string, to: string, signal: AbortSignal): Promise<string> {
    return pinnedTo(to, await this.run(keychain, { args: ['push', '--', file, to], images: [to], signal }));
  }

  isInsecure(image: string): boolean {
    return this.#settings.insecureRegistries.includes(parseImageName(image).host);
  }

  #lookUp(keychain: Keychain, args: string[], image: string): Promise<string> {
    const key = hashOf([args, keychain.loginFor(parseImageName(image).repository)]);
    return this.#lookups.run(key, () => this.run(keychain, { args, images: [image], timeout: 30_000 }));
  }

  async run(
    keychain: Keychain,
    { program = 'crane', args, images, env, signal, timeout = 30 * 60_000 }: Call,
  ): Promise<string> {
    const names = images.map(parseImageName);
    const hostname = (host: string): string => host.replace(/:\d+$/, '');
    for (const { host, repository } of names) if (!keychain.isTrusted(repository)) await checkHost(hostname(host));
    // The operator's own registry needs no guard, and its layers need not pass through this process.
    const direct = names.filter(
      ({ host, repository }) =>
        keychain.isTrusted(repository) && !upstreamFor(this.#settings.proxy, hostname(host), true),
    );
    const insecure = program === 'crane' && images.some((image) => this.isInsecure(image)) ? ['--insecure'] : [];

    return withScratch(this.#settings.workDir, async (home) => {
      await writeFile(join(home, 'config.json'), keychain.dockerConfig(names.map(({ repository }) => repository)));
      const environment = {
        PATH: process.env.PATH,
        HOME: home,
        TMPDIR: home,
        DOCKER_CONFIG: home,
        HTTP_PROXY: this.#guardUrl,
        HTTPS_PROXY: this.#guardUrl,
        NO_PROXY: direct.map(({ host }) => host).join(','),
        SSL_CERT_FILE: this.#settings.caFile,
        ...env,
      };
      const options = {
        env: environment,
        extendEnv: false,
        cancelSignal: signal,
        timeout,
        maxBuffer: 8 * 1024 * 1024,
        stdin: 'ignore',
      } as const;
      const lane = `${keychain.namespace} ${names[0]?.host}`;
      return (await this.#processes.run(lane, () => execa(program, [...insecure, ...args], options))).stdout.trim();
    }).catch((error: unknown) => {
      throw error instanceof ExecaError
        ? registryFault(keychain, images, String(error.stderr) || 'no answer in time')
        : error;
    });
  }
}

function pinnedTo(tag: string, printed: string): string {
  return `${parseImageName(tag).repository}@${printed.split('@').at(-1)}`;
}

function registryFault(keychain: Keychain, images: string[], stderr: string): Error {
  const last = stderr.slice(Math.max(0, stderr.lastIndexOf('Error: '))).trim();
  const said = cut(explainGuard(last.replace(/\s+/g, ' ')), 500);
  const image =
    images.findLast((candidate) => last.includes(parseImageName(candidate).repository.replace(/^[^/]*/, ''))) ??
    images[0] ??
    '';
  const { repository, host } = parseImageName(image);
  if (/UNAUTHORIZED|DENIED|401 Unauthorized|403 Forbidden/.test(last)) {
    const source = keychain.loginFor(repository)?.source ?? 'a dockerconfigjson Secret, and name it in build.secretRef';
    // No watch tells of a renewed registrySecret: the kubelet replaces its file, and a later attempt reads that.
    return (source === OPERATOR_LOGIN ? transient : terminal)(
      'AuthenticationFailed',
      `${repository} refused access; put a working credential in ${source}. ${said}`,
    );
  }
  if (/MANIFEST_UNKNOWN|NAME_UNKNOWN|NOT_FOUND|404 Not Found/.test(last)) {
    return terminal('ImageNotFound', `the image ${image} does not exist; check its name and tag`);
  }
  if (/no child with platform/.test(last)) {
    return terminal('PlatformMissing', `the image ${image} has no variant for the nodes' platform; use one that has`);
  }
  if (/x509:/.test(last)) {
    return terminal(
      'CertificateUntrusted',
      `the certificate of ${host} is not trusted; add its CA to the chart's caBundle`,
    );
  }
  return transient('RegistryUnavailable', `the registry ${host} is unavailable: ${said}`);
}
