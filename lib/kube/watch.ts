import { createInterface } from 'node:readline';
import type { KubeObject } from '../../crds/metadata.ts';
import { KubeError, pathOf, type CallOptions, type Kube } from './client.ts';
import type { Kind } from './kinds.ts';

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

/** One watch request. It ends when the server ends it, and throws what the server reports, such as 410. */
export async function* watch<T extends KubeObject>(
  kube: Kube,
  kind: Kind,
  namespace: string | undefined,
  options: CallOptions & { signal: AbortSignal },
): AsyncGenerator<WatchEvent<T>> {
  const response = await kube.open(pathOf(kind, { namespace }), {
    ...options,
    query: { ...options.query, watch: 'true' },
  });
  try {
    for await (const line of createInterface({ input: response })) {
      const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: { code: number; message: string } };
      if (event.type === 'ERROR') throw new KubeError(event.object.code, event.object.message);
      yield event;
    }
  } finally {
    response.destroy();
  }
}
