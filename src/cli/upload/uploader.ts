import PQueue from 'p-queue';
import type { FunctionResource } from '../../../crds/function.ts';
import type { KubeObject } from '../../../crds/metadata.ts';
import type { Upload } from '../../../crds/source.ts';
import { pathOf, tolerate, type List } from '../../../lib/kube/client.ts';
import { GROUP, kinds } from '../../../lib/kube/kinds.ts';
import { isOwnedBy, ownedBy } from '../../../lib/kube/ownership.ts';
import { PIECE_KEY, pieceId } from '../../../lib/source/upload.ts';
import { hashOf } from '../../../lib/support/hash.ts';
import type { Cluster } from '../cluster.ts';
import { Packer } from './archives.ts';
import type { Needed } from './needed.ts';

const LABEL = `${GROUP}/upload-of`;
/** A piece with no owner may be one that someone else is still uploading. */
const ABANDONED_MILLISECONDS = 10 * 60_000;

/** Keeps a working folder in Secrets of the Function's namespace. They go when the Function does. */
export class Uploader {
  readonly #cluster: Cluster;
  readonly #name: string;
  readonly #packer = new Packer();
  readonly #calls = new PQueue({ concurrency: 4 });

  constructor(cluster: Cluster, name: string) {
    this.#cluster = cluster;
    this.#name = name;
  }

  async upload({ top, path, files }: Needed): Promise<Upload> {
    const { kube, namespace } = this.#cluster;
    const [archives, stored] = await Promise.all([this.#packer.archives(top, files), this.#stored()]);
    const nameOf = (piece: Buffer): string =>
      `${this.#name.slice(0, 40)}-${hashOf(this.#name).slice(0, 4)}-${pieceId(piece)}`;
    const missing = archives.flat().filter((piece) => !stored.some(({ metadata }) => metadata.name === nameOf(piece)));
    await this.#calls.addAll(
      missing.map((piece) => async () => {
        const metadata = { namespace, name: nameOf(piece), labels: { [LABEL]: this.#name } };
        const data = { [PIECE_KEY]: piece.toString('base64') };
        await kube
          .create(kinds.secret, { metadata, type: `${GROUP}/upload`, immutable: true, data })
          .catch(tolerate(409));
      }),
    );
    return { archives: archives.map((pieces) => pieces.map(nameOf)), path: path || undefined };
  }

  /** Gives the Function the pieces that its spec names, and removes the rest. A rollback needs only images. */
  async tidy(): Promise<void> {
    const { kube, namespace } = this.#cluster;
    const stored = await this.#stored();
    const fn = await kube.get<FunctionResource>(kinds.function, { namespace, name: this.#name });
    const named = fn?.spec.source?.upload?.archives.flat() ?? [];
    await this.#calls.addAll(
      stored.map((piece) => async () => {
        const { metadata } = piece;
        const isOwned = fn !== undefined && isOwnedBy(piece, fn);
        if (fn && named.includes(metadata.name)) {
          const { ownerReferences } = ownedBy(fn, '');
          if (!isOwned)
            await kube.patch(kinds.secret, metadata, { metadata: { ownerReferences } }).catch(tolerate(404));
        } else if (isOwned || !fn || Date.now() - Date.parse(metadata.creationTimestamp) > ABANDONED_MILLISECONDS)
          await kube.delete(kinds.secret, metadata);
      }),
    );
  }

  async #stored(): Promise<KubeObject[]> {
    const { kube, namespace } = this.#cluster;
    const { items } = await kube.call<List<KubeObject>>(pathOf(kinds.secret, { namespace }), {
      query: { labelSelector: `${LABEL}=${this.#name}` },
      headers: { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' },
    });
    return items ?? [];
  }
}
