import { LRUCache } from 'lru-cache';
import type { PodSettings } from '../../crds/deploy.ts';
import type { ReleaseSettings } from '../../crds/release.ts';
import type { Request } from '../../crds/request.ts';
import { terminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import { masking, type Mask } from '../support/text.ts';
import type { Cluster } from './cluster.ts';
import { kinds } from './kinds.ts';
import type { DataObject } from './objects.ts';

/** A Secret or ConfigMap in the Function's namespace, as `Secret/NAME` or `ConfigMap/NAME`. */
export type Input = string;

export const ABSENT = 'absent';

type Reference = { name: string; optional?: boolean } | undefined;

function toInputs(secrets: Reference[], configMaps: Reference[], requiredOnly: boolean): Input[] {
  const named = (kind: string, references: Reference[]): Input[] =>
    references.flatMap((ref) => (ref && !(requiredOnly && ref.optional) ? [`${kind}/${ref.name}`] : []));
  return [...new Set([...named('Secret', secrets), ...named('ConfigMap', configMaps)])];
}

export function podInputs({ env = [], envFrom = [], volumes = [] }: PodSettings, requiredOnly = false): Input[] {
  const projected = volumes.flatMap((volume) => volume.projected?.sources ?? []);
  const secrets = [
    ...projected.map(({ secret }) => secret),
    ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef),
    ...envFrom.map(({ secretRef }) => secretRef),
    ...volumes.map(({ secret }) => secret && { name: secret.secretName, optional: secret.optional }),
  ];
  const configMaps = [
    ...env.map(({ valueFrom }) => valueFrom?.configMapKeyRef),
    ...envFrom.map(({ configMapRef }) => configMapRef),
    ...[...volumes, ...projected].map(({ configMap }) => configMap),
  ];
  return toInputs(secrets, configMaps, requiredOnly);
}

export function requestInputs(request: Request | undefined): Input[] {
  return toInputs(request?.headers?.map(({ valueFrom }) => valueFrom?.secretKeyRef) ?? [], [], false);
}

export function specInputs({ source, build, deploy, invoke }: ReleaseSettings): Input[] {
  const { secretRef, packagesSecretRef, signingSecretRef, env } = build;
  const credentials = [
    source?.git?.secretRef,
    secretRef,
    packagesSecretRef,
    signingSecretRef,
    ...(deploy.imagePullSecrets ?? []),
  ];
  return [
    ...new Set([
      ...toInputs(credentials, [], false),
      ...podInputs({ env }),
      ...podInputs(deploy),
      ...requestInputs(invoke),
    ]),
  ];
}

/** Reads the Secrets and ConfigMaps that Functions name. Only their fingerprints stay in memory. */
export class Inputs {
  readonly #cluster: Cluster;
  readonly #fingerprints = new LRUCache<string, string>({ max: 50_000 });

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** `fresh` asks the API server, for a caller that must not take a lagging watch for an absent object. */
  async fingerprints(namespace: string, inputs: Input[], fresh = false): Promise<Record<Input, string>> {
    const entries = inputs.map(async (input) => [input, await this.#fingerprint(namespace, input, fresh)]);
    return Object.fromEntries(await Promise.all(entries)) as Record<Input, string>;
  }

  async #fingerprint(namespace: string, input: Input, fresh: boolean): Promise<string> {
    const [kind, name = ''] = input.split('/');
    const store = kind === 'Secret' ? this.#cluster.secrets : this.#cluster.configMaps;
    const versionOf = ({ metadata }: DataObject): string => `${metadata.uid}/${metadata.resourceVersion}`;
    if (!fresh) {
      const known = store.get({ namespace, name });
      const fingerprint = known ? this.#fingerprints.get(versionOf(known)) : ABSENT;
      if (fingerprint) return fingerprint;
    }
    const object = await this.#cluster.kube.get<DataObject>(store.kind, { namespace, name });
    if (!object) return ABSENT;
    // The uid salts the hash, so that a reader of the status cannot test guesses at a password.
    const fingerprint = hashOf([object.metadata.uid, object.data, object.binaryData]);
    this.#fingerprints.set(versionOf(object), fingerprint);
    store.remember(object);
    return fingerprint;
  }

  async secret(namespace: string, name: string): Promise<Record<string, string> | undefined> {
    const secret = await this.#cluster.kube.get<DataObject>(kinds.secret, { namespace, name });
    const decoded = Object.entries(secret?.data ?? {}).map(([key, value]) => [
      key,
      Buffer.from(value, 'base64').toString(),
    ]);
    return secret && (Object.fromEntries(decoded) as Record<string, string>);
  }

  async requiredSecret(namespace: string, name: string): Promise<Record<string, string>> {
    const secret = await this.secret(namespace, name);
    if (!secret) throw missingInput(namespace, `Secret/${name}`);
    return secret;
  }

  /** Hides the values of the given Secrets in text that is bound for a status, an Event or a history. */
  async mask(namespace: string, inputs: Input[]): Promise<Mask> {
    const names = new Set(
      inputs.filter((input) => input.startsWith('Secret/')).map((input) => input.slice('Secret/'.length)),
    );
    const secrets = await Promise.all([...names].map((name) => this.secret(namespace, name)));
    return masking(secrets.flatMap((secret) => Object.values(secret ?? {})));
  }
}

export function missingInput(namespace: string, input: Input): Error {
  return terminal(
    'InputMissing',
    `the ${input.replace('/', ' "')}" does not exist; create it in the namespace ${namespace}`,
  );
}
