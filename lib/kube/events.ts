import type { KubeObject } from '../../crds/metadata.ts';
import { cut } from '../support/text.ts';
import type { Kube } from './client.ts';
import { kinds } from './kinds.ts';

export interface EventRecord {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** Records Events on Functions. They are a courtesy, so one that cannot be written is only logged. */
export class Events {
  readonly #kube: Kube;
  readonly #onError: (error: unknown) => void;

  constructor(kube: Kube, onError: (error: unknown) => void) {
    this.#kube = kube;
    this.#onError = onError;
  }

  async record(
    { metadata: { namespace, name, uid } }: KubeObject,
    { type, reason, message }: EventRecord,
  ): Promise<void> {
    const { apiVersion, kind } = kinds.function;
    const now = new Date().toISOString();
    const event = {
      // Names that sort by time keep the Events of one second in order.
      metadata: {
        namespace,
        name: `${name}.${Math.round((performance.timeOrigin + performance.now()) * 1000).toString(16)}`,
      },
      involvedObject: { apiVersion, kind, namespace, name, uid },
      source: { component: 'funcflow' },
      type,
      reason,
      message: cut(message, 4000),
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    await this.#kube.create(kinds.event, event).catch(this.#onError);
  }
}
