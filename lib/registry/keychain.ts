import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import type { FunctionResource } from '../../crds/function.ts';
import { pullSecretsOf } from '../kube/placement.ts';
import type { KubeServices } from '../kube/services.ts';
import { allBaseImages } from '../support/base-images.ts';
import { terminal } from '../support/errors.ts';
import type { Settings } from '../support/settings.ts';
import { identityLogin } from './identity.ts';
import { normalHost, parseImageName, pathBelow } from './image-name.ts';

// Only these fields survive. A credential helper named in a tenant's Secret would be a command to run.
const login = z.object({
  username: z.string().optional(),
  password: z.string().optional(),
  auth: z.string().optional(),
  identitytoken: z.string().optional(),
  registrytoken: z.string().optional(),
});
const dockerConfig = z.object({ auths: z.record(z.string(), login) });
export type Login = z.infer<typeof login>;

export const OPERATOR_LOGIN = "the operator's registrySecret or cloud identity";

export function secretSource(name: string | undefined): string {
  return `the Secret "${name}"`;
}

interface Logins {
  /** Where they come from, for messages. */
  source: string;
  auths: Record<string, Login>;
}

export function readLogins(source: string, json: string | undefined): Logins {
  try {
    return { source, ...dockerConfig.parse(JSON.parse(json ?? '')) };
  } catch {
    throw terminal(
      'InvalidSecret',
      `${source} needs a valid .dockerconfigjson; make it with kubectl create secret docker-registry`,
    );
  }
}

function find(candidates: Logins[], repository: string): { source: string; login: Login } | undefined {
  for (const { source, auths } of candidates) {
    const longestFirst = Object.entries(auths).sort(([a], [b]) => b.length - a.length);
    const match = longestFirst.find(([key]) => pathBelow(key.replace(/^https?:\/\/|(\/v[12])?\/?$/g, ''), repository));
    if (match) return { source, login: match[1] };
  }
  return undefined;
}

/**
 * The registry credentials that one namespace may use. Its own Secrets count anywhere. The operator's count only
 * in that namespace's part of the operator's registry, for the operator's base images, and for a promoted image.
 */
export class Keychain {
  readonly namespace: string;
  readonly #settings: Settings;
  readonly #own: Logins[];
  readonly #operator: Logins[];
  readonly #promoted?: string;

  constructor(settings: Settings, namespace: string, own: Logins[], operator: Logins[], promoted?: string) {
    this.#promoted = promoted;
    this.#settings = settings;
    this.namespace = namespace;
    this.#own = own;
    this.#operator = operator;
  }

  static async load(settings: Settings, namespace: string, own: Logins[]): Promise<Keychain> {
    const file = settings.registryAuthFile;
    const operator = file ? [readLogins(OPERATOR_LOGIN, await readFile(file, 'utf8'))] : [];
    const { host } = parseImageName(`${settings.registry}/any`);
    const identity = settings.registryIdentity
      ? [{ source: OPERATOR_LOGIN, auths: { [host]: await identityLogin(host) } }]
      : [];
    return new Keychain(settings, namespace, own, [...identity, ...operator]);
  }

  /** For work on one image alone. Whoever knows the digest of one in the operator's registry can have a node run it. */
  forImage(image: string): Keychain {
    const { repository, digest } = parseImageName(image);
    const promoted = digest && this.#ownerOf(repository) ? repository : undefined;
    return new Keychain(this.#settings, this.namespace, this.#own, this.#operator, promoted);
  }

  /** What follows a namespace in a repository's name. No namespace has an underscore in its own. */
  get separator(): string {
    return this.#settings.registryLayout === 'flat' ? '_' : '/';
  }

  /** What the names of this namespace's repositories start with, in the operator's registry. */
  get prefix(): string {
    return `${this.#settings.registry}/${this.namespace}${this.separator}`;
  }

  /** True when the operator itself vouches for the repository. */
  isTrusted(repository: string): boolean {
    return (
      this.#ownerOf(repository) === this.namespace || this.#isBaseImage(repository) || repository === this.#promoted
    );
  }

  loginFor(repository: string): { source: string; login: Login } | undefined {
    return find([...this.#own, ...(this.isTrusted(repository) ? this.#operator : [])], repository);
  }

  /** Refuses a repository in the operator's registry that is not this namespace's to read or write. */
  check(field: string, repository: string, access: 'read' | 'write'): void {
    const { registry } = this.#settings;
    // The path counts on any host. A registry can have a second name, and crane asks the registry that it pushes to
    // for a base image's layers by their path alone.
    const onOurHost = registry.includes('/') ? repository.replace(/^[^/]+/, registry.split('/')[0] ?? '') : repository;
    const owner = this.#ownerOf(onOurHost) ?? this.#ownerOf(repository);
    const isOpen = owner ? owner === this.namespace : access === 'read' || !pathBelow(registry, repository);
    if (this.#isBaseImage(repository) ? access === 'read' : isOpen) return;
    const fix = `use one that starts with ${this.prefix}, or another registry with build.secretRef`;
    throw terminal(
      'RepositoryRefused',
      `${field} names ${repository}, which does not belong to this namespace; ${fix}`,
    );
  }

  /** The docker config that gives crane a login for just these repositories. */
  dockerConfig(repositories: string[]): string {
    const entries = repositories.flatMap((repository) => {
      const found = this.loginFor(repository);
      const hub = normalHost(repository.split('/')[0] ?? '') === 'docker.io';
      return found ? [[hub ? `index.${repository}` : repository, found.login]] : [];
    });
    return JSON.stringify({ auths: Object.fromEntries(entries) as object });
  }

  /** The namespace that a repository in the operator's registry belongs to. */
  #ownerOf(repository: string): string | undefined {
    const [owner, ...rest] = pathBelow(this.#settings.registry, repository)?.join('/').split(this.separator) ?? [];
    return rest.length > 0 ? owner : undefined;
  }

  #isBaseImage(repository: string): boolean {
    return allBaseImages(this.#settings.images).some(
      (image) => pathBelow(parseImageName(image).repository, repository)?.length === 0,
    );
  }
}

export async function keychainFor(
  { inputs, settings }: KubeServices,
  { metadata, spec }: FunctionResource,
): Promise<Keychain> {
  const logins = (pullSecretsOf(spec) ?? []).map(async ({ name }) => {
    const data = await inputs.requiredSecret(metadata.namespace, name);
    return readLogins(
      secretSource(name),
      data['.dockerconfigjson'] ?? (data['.dockercfg'] && `{"auths":${data['.dockercfg']}}`),
    );
  });
  return Keychain.load(settings, metadata.namespace, await Promise.all(logins));
}
