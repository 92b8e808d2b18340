import { Worker } from 'node:worker_threads';
import { terminal } from '../../support/errors.ts';
import { inMiB, limits } from '../../support/limits.ts';
import type { Wishes } from '../project.ts';
import { outcomeOf, valueOf } from './messages.ts';
import type { FromThread, Inspection, Outcome, Questions, ToThread } from './messages.ts';

const PROGRAM = new URL(`./inspect-worker${import.meta.url.endsWith('.ts') ? '.ts' : '.js'}`, import.meta.url);
const LOOK_MILLISECONDS = 100;

function tooCostly(limit: string): Error {
  return terminal(
    'SourceTooLarge',
    `reading the project's manifests takes over ${limit}; run funcflow plan on it, and shorten the file that is slow`,
  );
}

/** One thread for inspections. It ends when one passes its limit of time or memory. */
export class InspectionThread {
  hasEnded = false;
  /** On its last inspection. Waits for a git server do not count. */
  workedMilliseconds = 0;
  readonly #worker = new Worker(PROGRAM, {
    resourceLimits: { maxOldGenerationSizeMb: limits.inspectionMemory / 2 ** 20, maxYoungGenerationSizeMb: 8 },
  });
  readonly #failed = Promise.withResolvers<never>();

  constructor() {
    this.#failed.promise.catch(() => undefined);
    this.#worker.on('error', (error: NodeJS.ErrnoException) =>
      this.end(error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? tooCostly(inMiB(limits.inspectionMemory)) : error),
    );
    this.#worker.unref();
  }

  end(reason = new Error('the thread has ended')): void {
    this.hasEnded = true;
    this.#failed.reject(reason);
    void this.#worker.terminate();
  }

  async inspect(questions: Questions, path: string | undefined, wishes: Wishes): Promise<Inspection> {
    const worker = this.#worker;
    const send = (message: ToThread): void => worker.postMessage(message);
    const finished = Promise.withResolvers<Outcome<Inspection>>();
    function receive(message: FromThread): void {
      if ('result' in message) return finished.resolve(message.result);
      const { id, question, args } = message;
      const [first = '', second = ''] = args;
      void outcomeOf<unknown>(questions[question](first, second)).then((answer) => send({ id, answer }));
    }
    this.workedMilliseconds = 0;
    const before = worker.performance.eventLoopUtilization().active;
    const timer = setInterval(() => {
      this.workedMilliseconds = worker.performance.eventLoopUtilization().active - before;
      if (this.workedMilliseconds > limits.inspectionMilliseconds)
        this.end(tooCostly(`${limits.inspectionMilliseconds / 1000} s`));
    }, LOOK_MILLISECONDS);
    worker.on('message', receive);
    send({ inspect: { path, wishes } });
    try {
      return valueOf(await Promise.race([finished.promise, this.#failed.promise]));
    } finally {
      clearInterval(timer);
      worker.off('message', receive);
    }
  }
}
