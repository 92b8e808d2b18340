import { createReadStream } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { ApplicationFailure } from '@temporalio/common';
import { messageOf, transient } from '../support/errors.ts';
import { refusalOf, type Answer, type Call, type Connection } from './connection.ts';
import { registryFault } from './faults.ts';
import {
  digestOf,
  imageOf,
  INDEX_TYPES,
  MANIFEST_TYPES,
  manifestSchema,
  serialize,
  serializeIndex,
  type Image,
  type Layer,
} from './image.ts';
import type { Keychain } from './keychain.ts';

/** Below this, sending a blob costs less than asking whether the registry has it. */
const WORTH_ASKING = 512 * 1024;

const EMPTY_BLOB = Buffer.from('{}');

type Serialized = { mediaType: string; manifest: Buffer };

/** What is known of a repository from one build to the next. */
export class RepositoryMemory {
  readonly connection: Connection;
  /** By the digest of the manifest. */
  readonly images = new LRUCache<string, Image>({ max: 8 });
  /** Layers that were pushed, by a hash of what they were made from. */
  readonly layers = new LRUCache<string, Layer>({ max: 64 });

  constructor(connection: Connection) {
    this.connection = connection;
  }
}

/** The repository that a Function's images go to. */
export class ImageRepository {
  readonly name: string;
  readonly #memory: RepositoryMemory;
  readonly #keychain: Keychain;
  readonly #signal: AbortSignal;

  constructor(name: string, memory: RepositoryMemory, keychain: Keychain, signal: AbortSignal) {
    this.name = name;
    this.#memory = memory;
    this.#keychain = keychain;
    this.#signal = signal;
  }

  get knownLayers(): RepositoryMemory['layers'] {
    return this.#memory.layers;
  }

  /** An image by tag or digest. Some registries answer 401 until a first push, so it is the push that judges a login. */
  async find(reference: string): Promise<(Image & { pinned: string }) | undefined> {
    const headers = { accept: MANIFEST_TYPES.join() };
    const { status, body } = await this.#send(`manifests/${reference}`, { headers }, [200, 401, 403, 404]);
    if (status !== 200) return undefined;
    const digest = digestOf(body);
    let image = this.#memory.images.get(digest);
    if (!image) {
      const manifest = manifestSchema.parse(JSON.parse(body.toString()));
      const config = await this.#send(`blobs/${manifest.config.digest}`, {}, [200, 404]);
      if (config.status === 404) return undefined;
      image = imageOf(manifest, config.body);
      this.#memory.images.set(digest, image);
    }
    return { ...image, pinned: `${this.name}@${digest}` };
  }

  /** The caller must know that it is within the limit of an answer. */
  async smallBlob(digest: string): Promise<Buffer> {
    return (await this.#send(`blobs/${digest}`, {}, [200])).body;
  }

  async hasBlob(digest: string): Promise<boolean> {
    return (await this.#send(`blobs/${digest}`, { method: 'HEAD' }, [200, 401, 403, 404])).status === 200;
  }

  /** Fails as a real push would. */
  async tryPush(): Promise<void> {
    await this.#upload(digestOf(EMPTY_BLOB), EMPTY_BLOB.length, () => EMPTY_BLOB);
  }

  async pushLayer({ digest, size }: Layer, file: string): Promise<void> {
    if (size > WORTH_ASKING && (await this.hasBlob(digest))) return;
    await this.#upload(digest, size, () => createReadStream(file, { highWaterMark: 1024 * 1024 }));
  }

  /** Tags an image once `layersPushed` is over, and returns it by digest. */
  async pushImage(image: Image, tag: string | undefined, layersPushed?: Promise<unknown>): Promise<string> {
    const { config, ...manifest } = serialize(image);
    await Promise.all([this.#upload(digestOf(config), config.length, () => config), layersPushed]);
    const pinned = await this.#putManifest(tag, manifest).catch((error: unknown) => {
      // The registry may have collected a layer since.
      this.#memory.layers.clear();
      throw error;
    });
    this.#memory.images.set(digestOf(manifest.manifest), image);
    return pinned;
  }

  /** The same for images of several platforms under one name. */
  async pushIndex(images: Image[], tag: string, layersPushed: Promise<unknown>): Promise<string> {
    await Promise.all(images.map((image) => this.pushImage(image, undefined, layersPushed)));
    return this.#putManifest(tag, serializeIndex(images));
  }

  /** Gives an image of this repository one more tag. */
  async addTag(digest: string, tag: string): Promise<void> {
    if (digestOf((await this.#anyManifest(tag, [200, 404])).manifest) === digest) return;
    await this.#putManifest(tag, await this.#anyManifest(digest, [200]), true);
  }

  /** Attaches a document to an image, as a referrer and under a tag such as sha256-DIGEST.sbom. */
  async attach(digest: string, suffix: string, mediaType: string, document: Buffer): Promise<void> {
    const describe = (type: string, bytes: Buffer): object => ({
      mediaType: type,
      digest: digestOf(bytes),
      size: bytes.length,
    });
    const subject = await this.#anyManifest(digest, [200]);
    for (const blob of [EMPTY_BLOB, document]) await this.#upload(digestOf(blob), blob.length, () => blob);
    const [manifestType = ''] = MANIFEST_TYPES;
    const manifest = {
      schemaVersion: 2,
      mediaType: manifestType,
      artifactType: mediaType,
      config: describe('application/vnd.oci.empty.v1+json', EMPTY_BLOB),
      layers: [describe(mediaType, document)],
      subject: describe(subject.mediaType, subject.manifest),
    };
    const tag = `${digest.replace(':', '-')}.${suffix}`;
    await this.#putManifest(tag, { mediaType: manifestType, manifest: Buffer.from(JSON.stringify(manifest)) });
  }

  async #anyManifest(reference: string, expected: number[]): Promise<Serialized> {
    const call = { headers: { accept: [...MANIFEST_TYPES, ...INDEX_TYPES].join() } };
    const { headers, body } = await this.#send(`manifests/${reference}`, call, expected);
    return { mediaType: String(headers['content-type']), manifest: body };
  }

  /** Where tags cannot move, an image whose tag is taken gets one that ends in its own digest. */
  async #putManifest(tag: string | undefined, { mediaType, manifest }: Serialized, needsTag = false): Promise<string> {
    const digest = digestOf(manifest);
    const call: Call = { method: 'PUT', headers: { 'content-type': mediaType }, body: () => manifest };
    const put = (name: string): Promise<unknown> => this.#send(`manifests/${name}`, call, [200, 201]);
    await put(tag ?? digest).catch(async (error: unknown) => {
      if (!/immutable|TAG_INVALID/i.test(messageOf(error))) throw error;
      const other = `${tag}-${digest.slice(-12)}`;
      const found = await this.#anyManifest(needsTag ? other : digest, [200, 404]);
      if (digestOf(found.manifest) !== digest) await put(other);
    });
    return `${this.name}@${digest}`;
  }

  async #upload(digest: string, size: number, body: Call['body']): Promise<void> {
    const { url, headers } = await this.#send('blobs/uploads/', { method: 'POST' }, [202]);
    if (!headers.location) throw transient('RegistryUnavailable', `${url.host} gave no place for an upload`);
    const location = new URL(String(headers.location), url);
    // The registry's own parameters must stay as it wrote them.
    location.search += `${location.search ? '&' : ''}digest=${digest}`;
    const described = { 'content-type': 'application/octet-stream', 'content-length': String(size) };
    await this.#send(location, { method: 'PUT', headers: described, body }, [201]);
  }

  async #send(target: string | URL, call: Call, expected: number[]): Promise<Answer> {
    try {
      const answer = await this.#memory.connection.send(target, { ...call, signal: this.#signal });
      if (!expected.includes(answer.status)) throw refusalOf(answer);
      return answer;
    } catch (error) {
      this.#signal.throwIfAborted();
      throw error instanceof ApplicationFailure ? error : registryFault(this.#keychain, [this.name], messageOf(error));
    }
  }
}
