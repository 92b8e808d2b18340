import { spawn, type ChildProcessByStdio } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { ByteReader } from '../support/byte-reader.ts';

const IDLE_MILLISECONDS = 5000;

export interface GitObject {
  id: string;
  type: string;
  size: number;
}

interface Running {
  git: ChildProcessByStdio<Writable, Readable, null>;
  output: ByteReader;
  last: Promise<unknown>;
  asked: number;
  timer?: NodeJS.Timeout;
}

/** Reads a repository's objects through one process, since starting git takes longer than a small build's reading. */
export class ObjectReader {
  readonly #environment: NodeJS.ProcessEnv;
  #running?: Running;

  constructor(environment: NodeJS.ProcessEnv) {
    this.#environment = environment;
  }

  /** `name` is an id, or an id with a suffix such as `^{tree}`. */
  info(name: string): Promise<GitObject> {
    return this.#ask(`info ${name}`, (object) => object);
  }

  /** The caller must know that it is small enough to hold. */
  contents(id: string): Promise<Buffer> {
    return this.#ask(`contents ${id}`, async ({ size }, output) => (await output.buffer(size + 1)).subarray(0, size));
  }

  /** Has the process ready for a question that is about to come. */
  start(): Running {
    if (!this.#running) {
      const git = spawn('git', ['cat-file', '--batch-command'], {
        env: this.#environment,
        stdio: ['pipe', 'pipe', 'ignore'],
      });
      const output = new ByteReader(git.stdout, () => new Error('git stopped while it read the repository'));
      const running: Running = { git, output, last: Promise.resolve(), asked: 0 };
      git.on('error', () => this.#stop(running)).on('exit', () => this.#stop(running));
      git.stdin.on('error', () => undefined);
      running.timer = setTimeout(
        () => (running.asked > 0 ? running.timer?.refresh() : this.#stop(running)),
        IDLE_MILLISECONDS,
      ).unref();
      this.#running = running;
    }
    this.#running.timer?.refresh();
    return this.#running;
  }

  #stop(running: Running): void {
    running.git.stdin.end();
    if (this.#running === running) this.#running = undefined;
  }

  #ask<T>(command: string, read: (object: GitObject, output: ByteReader) => T | Promise<T>): Promise<T> {
    const running = this.start();
    const { git, output } = running;
    running.asked++;
    git.stdin.write(`${command}\n`);
    const answer = running.last.then(async () => {
      const [id = '', type = '', size] = (await output.line(200)).split(' ');
      if (size === undefined) throw new Error(`the clone lacks the object ${id}`);
      return read({ id, type, size: Number(size) }, output);
    });
    running.last = answer.catch(() => undefined).then(() => running.asked--);
    return answer;
  }
}
