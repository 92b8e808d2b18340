/** Reads lines and runs of bytes from a stream whose answers are framed by their size. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Buffer, undefined>;
  readonly #broken: () => Error;
  #unread: Buffer = Buffer.alloc(0);

  /** `broken` makes the error for a stream that ends early, or whose line is too long. */
  constructor(stream: AsyncIterable<Buffer, undefined>, broken: () => Error) {
    this.#chunks = stream[Symbol.asyncIterator]();
    this.#broken = broken;
  }

  async line(longest: number): Promise<string> {
    for (;;) {
      const end = this.#unread.indexOf('\n');
      if (end >= 0 && end <= longest) return this.#take(end + 1).toString('utf8', 0, end);
      if (this.#unread.length > longest) throw this.#broken();
      this.#unread = Buffer.concat([this.#unread, await this.#next()]);
    }
  }

  async *bytes(size: number): AsyncGenerator<Buffer> {
    for (let left = size; left > 0;) {
      if (this.#unread.length === 0) this.#unread = await this.#next();
      const chunk = this.#take(left);
      left -= chunk.length;
      yield chunk;
    }
  }

  async buffer(size: number): Promise<Buffer> {
    return Buffer.concat(await Array.fromAsync(this.bytes(size)));
  }

  async #next(): Promise<Buffer> {
    const { value } = await this.#chunks.next();
    if (!value) throw this.#broken();
    return value;
  }

  #take(most: number): Buffer {
    const taken = this.#unread.subarray(0, most);
    this.#unread = this.#unread.subarray(most);
    return taken;
  }
}
