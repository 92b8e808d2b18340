import PQueue from 'p-queue';
import type { KubeObject } from '../../crds/metadata.ts';
import type { Backlog } from '../support/backlog.ts';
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
  readonly #backlog: Backlog;
  readonly #routine = new PQueue({ concurrency: 4 });
  readonly #onError: (error: unknown) => void;

  constructor(kube: Kube, backlog: Backlog, onError: (error: unknown) => void) {
    this.#kube = kube;
    this.#backlog = backlog;
    this.#onError = onError;
  }

  /** Only a warning is waited for. */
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
    const write = (): Promise<unknown> => this.#kube.create(kinds.event, event).catch(this.#onError);
    if (type === 'Warning') await write();
    else void this.#routine.add(() => this.#backlog.untilShort().then(write));
  }
}
