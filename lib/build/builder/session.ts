import { PassThrough } from 'node:stream';
import type { Ref } from '../../../crds/metadata.ts';
import type { Kube } from '../../kube/client.ts';
import { exec } from '../../kube/exec.ts';
import { ByteReader } from '../../support/byte-reader.ts';
import { transient } from '../../support/errors.ts';
import { Lanes } from '../../support/lanes.ts';
import { limits } from '../../support/limits.ts';
import { BUILD_CONTAINER } from './commands.ts';

/** Each request is a line with a verb and a size, then that many bytes. Each answer is a line with a code and a size. */
const SERVER = `own=/work/session.$$
answer() { echo "$1 $(stat -Lc %s "$2")"; cat "$2"; }
while read -r verb argument; do
  case $verb in
    put) head -c "$argument" >>$own.in ;;
    run) head -c "$argument" >$own.sh; sh -e $own.sh $own.in </dev/null >$own.out 2>&1; answer $? $own.out; : >$own.in ;;
    get) if [ -f "$argument" ]; then answer 0 "$argument"; else echo 1 0; fi ;;
  esac
done
rm -f $own.*`;

/** Each piece of input costs a process in the pod. */
const PIECE = 1024 * 1024;

function garbled(): Error {
  return transient('BuildLost', "the build's pod did not answer in full");
}

/** A shell in a builder that stays open, since each exec takes longer than a small build. What it says is not trusted. */
export class Session {
  readonly #input = new PassThrough({ highWaterMark: PIECE });
  readonly #output: ByteReader;
  readonly #closed = new AbortController();
  readonly #turns = new Lanes(1);

  constructor(kube: Kube, pod: Ref) {
    const output = new PassThrough({ highWaterMark: PIECE }).on('error', () => undefined);
    this.#output = new ByteReader(output, garbled);
    this.#input.on('error', () => undefined);
    const command = ['sh', '-c', SERVER];
    void exec(kube, pod, BUILD_CONTAINER, { command, input: () => this.#input, output, signal: this.#closed.signal })
      .then(garbled, (error: Error) => error)
      .then((error) => {
        output.destroy(error);
        this.close(error);
      });
  }

  get isOpen(): boolean {
    return !this.#closed.signal.aborted;
  }

  close(reason?: unknown): void {
    this.#closed.abort(reason);
  }

  /** Runs a script, which finds its input in the file `$1`, and returns what it printed. */
  run(script: string, input?: AsyncIterable<Buffer>): Promise<string> {
    return this.#inTurn(async () => {
      let piece: Buffer[] = [];
      let size = 0;
      for await (const chunk of input ?? []) {
        piece.push(chunk);
        if ((size += chunk.length) < PIECE) continue;
        await this.#send('put', Buffer.concat(piece));
        [piece, size] = [[], 0];
      }
      if (size > 0) void this.#send('put', Buffer.concat(piece));
      void this.#send('run', Buffer.from(script));
      const answer = await this.#header();
      if (answer.size > limits.registryAnswer) throw garbled();
      const text = (await this.#output.buffer(answer.size)).toString();
      if (answer.code !== 0) throw transient('BuildLost', `the build's pod is not usable: ${text.slice(-300)}`);
      return text;
    });
  }

  /** Hands a file to `consume`, which must read all of it or fail. `undefined` if there is no such file. */
  read<T>(path: string, consume: (bytes: AsyncIterable<Buffer>, size: number) => Promise<T>): Promise<T | undefined> {
    return this.#inTurn(async () => {
      this.#input.write(`get ${path}\n`);
      const { code, size } = await this.#header();
      return code === 0 ? consume(this.#output.bytes(size), size) : undefined;
    });
  }

  /** After a request that broke off, nobody knows where the next answer starts. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#turns.run('', async () => {
      this.#closed.signal.throwIfAborted();
      return work().catch((error: unknown) => {
        this.close(error);
        throw error;
      });
    });
  }

  #send(verb: string, bytes: Buffer): Promise<void> {
    const { signal } = this.#closed;
    return new Promise((resolve) => {
      const done = (): void => {
        signal.removeEventListener('abort', done);
        resolve();
      };
      if (signal.aborted) return resolve();
      signal.addEventListener('abort', done);
      this.#input.write(Buffer.concat([Buffer.from(`${verb} ${bytes.length}\n`), bytes]), done);
    });
  }

  async #header(): Promise<{ code: number; size: number }> {
    const [, code, size] = /^(\d+) (\d+)$/.exec(await this.#output.line(32)) ?? [];
    if (!code) throw garbled();
    return { code: Number(code), size: Number(size) };
  }
}
