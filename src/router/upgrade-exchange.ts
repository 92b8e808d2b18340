import { STATUS_CODES, type IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import type { Backend } from './backend.ts';
import { CONNECT_MILLISECONDS, type Endpoint } from './endpoint.ts';
import type { Exchange, Owner } from './exchange.ts';

/** A request to change protocols, as to a WebSocket. It counts as one open request for as long as it lasts. */
export class UpgradeExchange implements Exchange {
  readonly arrived = performance.now();
  readonly #owner: Owner;
  readonly #client: Duplex;
  readonly #start: Buffer;

  constructor(owner: Owner, { method, url, rawHeaders, socket }: IncomingMessage, client: Duplex, head: Buffer) {
    const headers = rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`)).join('');
    const forwarded = `x-forwarded-for: ${socket.remoteAddress?.replace('::ffff:', '')}`;
    this.#owner = owner;
    this.#client = client.on('error', () => undefined);
    this.#start = Buffer.concat([
      Buffer.from(`${method} ${url} HTTP/1.1\r\n${headers}${forwarded}\r\n\r\n`, 'latin1'),
      head,
    ]);
  }

  get isAbandoned(): boolean {
    return this.#client.destroyed;
  }

  send(backend: Backend, endpoint: Endpoint): void {
    const sent = performance.now();
    const pod = connect({ host: endpoint.host, port: endpoint.port, noDelay: true, timeout: CONNECT_MILLISECONDS });
    let isConnected = false;
    endpoint.open++;
    pod.on('error', () => undefined).on('timeout', () => pod.destroy());
    pod.on('close', () => {
      endpoint.open--;
      backend.lastUsed = performance.now();
      if (isConnected) return;
      endpoint.rest(performance.now());
      this.#owner.retry(this);
    });
    pod.on('connect', () => {
      isConnected = true;
      pod.setTimeout(0).write(this.#start);
      pod.once('data', (answer: Buffer) =>
        backend.tally.count(performance.now() - sent, /^\S+ 5/.test(answer.toString('latin1', 0, 12))),
      );
      pipeline(this.#client, pod, () => undefined);
      pipeline(pod, this.#client, () => this.#client.destroy());
    });
  }

  refuse(status: number, message: string): void {
    this.#client.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\n\r\n${message}\n`, () =>
      this.#client.destroy(),
    );
  }
}
