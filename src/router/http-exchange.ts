import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Dispatcher } from 'undici';
import type { Backend } from './backend.ts';
import type { Endpoint } from './endpoint.ts';
import { isConnectError, type Exchange, type Owner } from './exchange.ts';

/** These concern one connection. The router has answered `Expect` itself. */
const HOP_BY_HOP = new Set([
  'connection',
  'keep-alive',
  'proxy-connection',
  'transfer-encoding',
  'upgrade',
  'http2-settings',
  'expect',
]);

type Controller = Dispatcher.DispatchController;
type Headers = Record<string, string | string[] | undefined>;

/** An ordinary request. Both bodies stream, each as fast as its reader takes it. */
export class HttpExchange implements Exchange, Dispatcher.DispatchHandler {
  readonly arrived = performance.now();
  isAbandoned = false;
  readonly #owner: Owner;
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;
  #backend?: Backend;
  #endpoint?: Endpoint;
  #controller?: Controller;
  #sent = 0;
  #mayRepeat = true;

  constructor(owner: Owner, request: IncomingMessage, response: ServerResponse) {
    this.#owner = owner;
    this.#request = request;
    this.#response = response;
    response.on('close', () => {
      if (response.writableEnded) return;
      this.isAbandoned = true;
      this.#controller?.abort(new Error('the client left'));
    });
  }

  send(backend: Backend, endpoint: Endpoint): void {
    const request = this.#request;
    const { rawHeaders } = request;
    const headers: string[] = [];
    let hasBody = false;
    let forwarded = '';
    for (let index = 0; index < rawHeaders.length; index += 2) {
      const [name = '', value = ''] = [rawHeaders[index], rawHeaders[index + 1]];
      const key = name.toLowerCase();
      if (key === 'transfer-encoding' || (key === 'content-length' && value !== '0')) hasBody = true;
      if (key === 'x-forwarded-for') forwarded += `${value}, `;
      else if (!HOP_BY_HOP.has(key)) headers.push(name, value);
    }
    headers.push('x-forwarded-for', forwarded + (request.socket.remoteAddress ?? '').replace('::ffff:', ''));
    this.#backend = backend;
    this.#endpoint = endpoint;
    this.#mayRepeat &&= !hasBody && (request.method === 'GET' || request.method === 'HEAD');
    this.#sent = performance.now();
    endpoint.open++;
    const { method = 'GET', url: path = '/' } = request;
    endpoint.pool.dispatch({ method, path, headers, body: hasBody ? request : null }, this);
  }

  refuse(status: number, message: string): void {
    const headers = { 'content-type': 'text/plain; charset=utf-8', ...(status === 503 && { 'retry-after': '1' }) };
    this.#response
      .writeHead(status, this.#request.complete ? headers : { ...headers, connection: 'close' })
      .end(`${message}\n`);
  }

  onRequestStart(controller: Controller): void {
    this.#controller = controller;
    if (this.isAbandoned) controller.abort(new Error('the client left'));
  }

  onResponseStart(_controller: Controller, status: number, headers: Headers, statusMessage?: string): void {
    if (status < 200) return;
    const response = this.#response;
    const passed: (string | string[])[] = [];
    for (const name in headers) if (!HOP_BY_HOP.has(name)) passed.push(name, headers[name] ?? '');
    if (this.#owner.isClosing) response.shouldKeepAlive = false;
    response.writeHead(status, statusMessage, passed);
    this.#backend?.tally.count(performance.now() - this.#sent, status >= 500);
    // A stream's first event may be long in coming.
    if (headers['content-length'] === undefined) setImmediate(() => response.writableEnded || response.flushHeaders());
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    if (this.#response.write(chunk)) return;
    controller.pause();
    this.#response.once('drain', () => controller.resume());
  }

  onResponseEnd(_controller: Controller, trailers: Headers): void {
    this.#release();
    if (this.#response.chunkedEncoding) this.#response.addTrailers(trailers);
    this.#response.end();
  }

  onResponseError(_controller: Controller | undefined, error: Error): void {
    const now = performance.now();
    const { tally } = this.#backend ?? {};
    const { code } = error as NodeJS.ErrnoException;
    this.#release();
    if (this.#response.headersSent) return void this.#response.destroy();
    if (this.isAbandoned) return tally?.countAbandoned(now - this.#sent);
    if (code === 'UND_ERR_INVALID_ARG') return this.refuse(400, `The request cannot be passed on: ${error.message}`);
    if (isConnectError(error)) this.#endpoint?.rest(now);
    // The pod may have closed a kept connection just as it was used again.
    else if (this.#mayRepeat && now - this.#sent < 100 && /SOCKET|ECONNRESET|EPIPE/.test(code ?? ''))
      this.#mayRepeat = false;
    else {
      tally?.count(now - this.#sent, true);
      return this.refuse(502, 'The function closed the connection, or did not answer in HTTP');
    }
    this.#owner.retry(this);
  }

  #release(): void {
    this.#controller = undefined;
    if (this.#endpoint) this.#endpoint.open--;
    if (this.#backend) this.#backend.lastUsed = performance.now();
  }
}
