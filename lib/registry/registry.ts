import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa, ExecaError } from 'execa';
import { LRUCache } from 'lru-cache';
import { Batcher } from '../support/batcher.ts';
import { isTerminal, transient } from '../support/errors.ts';
import { checkHost, upstreamFor } from '../support/guard.ts';
import { hashOf } from '../support/hash.ts';
import { Lanes } from '../support/lanes.ts';
import { withScratch } from '../support/scratch.ts';
import type { Settings } from '../support/settings.ts';
import { Connection } from './connection.ts';
import { registryFault } from './faults.ts';
import type { ImageConfig } from './image-config.ts';
import { parseImageName } from './image-name.ts';
import { ImageRepository, RepositoryMemory } from './image-repository.ts';
import type { Image } from './image.ts';
import type { Keychain } from './keychain.ts';
import { Transport } from './transport.ts';

interface Call {
  program?: 'crane' | 'cosign' | 'syft';
  args: string[];
  /** Every image that the call touches. */
  images: string[];
  env?: Record<string, string>;
  signal?: AbortSignal;
  timeout?: number;
  /** The program prints a tar, of which only this file is wanted. */
  file?: string;
}

const BASE_MILLISECONDS = 5 * 60_000;
/** Stops reading at the file. One that a whole tar lacks is printed as empty. */
const PRINT_FILE = `{ timeout 600 "$@" || : >"$TMPDIR/failed"; } | tar -xO --occurrence "$0" 2>/dev/null || [ ! -e "$TMPDIR/failed" ]`;

/** Talks to registries: to a Function's own repository directly, and about any other image through crane. */
export class Registry {
  readonly transport: Transport;
  readonly #settings: Settings;
  readonly #guardUrl: string;
  readonly #repositories = new LRUCache<string, RepositoryMemory>({ max: 200, ttl: 3600_000, ttlAutopurge: true });
  readonly #lookups = new Batcher<string>(300);
  readonly #processes = new Lanes(8);
  readonly #bases = new LRUCache<string, { index: string; pinned: string; checkedAt: number }>({ max: 200 });
  readonly #configs = new LRUCache<string, ImageConfig>({ max: 200 });

  constructor(settings: Settings, guardUrl: string) {
    this.#settings = settings;
    this.#guardUrl = guardUrl;
    this.transport = new Transport(settings, guardUrl);
  }

  /** Names an image by its digest. With an architecture, an index gives way to that platform's image. */
  async pin(keychain: Keychain, image: string, architecture?: string): Promise<string> {
    const platform = architecture ? [`--platform=linux/${architecture}`] : [];
    const digest = await this.#lookUp(keychain, ['digest', ...platform, '--', image], image);
    return `${parseImageName(image).repository}@${digest}`;
  }

  /**
   * Pins one of the operator's base images. Public registries count each manifest that is read, so this asks only for
   * the tag's digest, and at most every five minutes. While the registry is unavailable, the last answer stands.
   */
  async pinBase(keychain: Keychain, image: string, architecture: string, fresh = false): Promise<string> {
    const key = hashOf([image, architecture, keychain.loginFor(parseImageName(image).repository)]);
    const known = this.#bases.get(key);
    if (known && !fresh && Date.now() - known.checkedAt < BASE_MILLISECONDS) return known.pinned;
    try {
      const index = await this.pin(keychain, image);
      const pinned = index === known?.index ? known.pinned : await this.pin(keychain, index, architecture);
      this.#bases.set(key, { index, pinned, checkedAt: Date.now() });
      return pinned;
    } catch (error) {
      if (!known || fresh || isTerminal(error)) throw error;
      known.checkedAt = Date.now();
      return known.pinned;
    }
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

  /** The /etc/passwd of an image that is named by digest. Its layers are read from the top, until one has it. */
  accounts(keychain: Keychain, pinned: string, architecture: string, signal: AbortSignal): Promise<string> {
    const args = ['export', `--platform=linux/${architecture}`, '--', pinned, '-'];
    return this.run(keychain, { args, images: [pinned], file: 'etc/passwd', signal });
  }

  open(keychain: Keychain, name: string, signal: AbortSignal): ImageRepository {
    const login = keychain.loginFor(name)?.login;
    const key = hashOf([keychain.namespace, name, login]);
    const memory =
      this.#repositories.get(key) ??
      new RepositoryMemory(new Connection(this.transport, name, login, keychain.isTrusted(name)));
    this.#repositories.set(key, memory);
    return new ImageRepository(name, memory, keychain, signal);
  }

  /** Gives a repository its own copy of a pinned image, to add layers to. Within one registry no layer is sent. */
  async copyInto(
    keychain: Keychain,
    repository: ImageRepository,
    pinned: string,
    signal: AbortSignal,
  ): Promise<Image & { pinned: string }> {
    const tag = `base-${parseImageName(pinned).digest?.slice('sha256:'.length, 31)}`;
    const target = `${repository.name}:${tag}`;
    const known = await repository.find(tag);
    if (known) return known;
    await this.run(keychain, { args: ['copy', '--', pinned, target], images: [pinned, target], signal });
    const copied = await repository.find(tag);
    if (!copied) throw transient('RegistryUnavailable', `${target} was pushed, but cannot be read`);
    return copied;
  }

  isInsecure(image: string): boolean {
    return this.transport.isInsecure(parseImageName(image).host);
  }

  #lookUp(keychain: Keychain, args: string[], image: string): Promise<string> {
    const key = hashOf([args, keychain.loginFor(parseImageName(image).repository)]);
    return this.#lookups.run(key, () => this.run(keychain, { args, images: [image], timeout: 30_000 }));
  }

  async run(
    keychain: Keychain,
    { program = 'crane', args, images, env, signal, file, timeout = 30 * 60_000 }: Call,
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
      const start = (): Promise<{ stdout: string }> =>
        file
          ? execa('sh', ['-c', PRINT_FILE, file, program, ...insecure, ...args], options)
          : execa(program, [...insecure, ...args], options);
      return (await this.#processes.run(lane, start)).stdout.trim();
    }).catch((error: unknown) => {
      throw error instanceof ExecaError
        ? registryFault(keychain, images, String(error.stderr) || 'no answer in time')
        : error;
    });
  }
}
