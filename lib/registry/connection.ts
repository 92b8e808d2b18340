import { STATUS_CODES } from 'node:http';
import type { Readable } from 'node:stream';
import { request } from 'undici';
import { z } from 'zod';
import { checkHost } from '../support/guard.ts';
import { limits } from '../support/limits.ts';
import { parseImageName } from './image-name.ts';
import type { Login } from './keychain.ts';
import type { Transport } from './transport.ts';

const REDIRECTS = 5;
const ANSWER_MILLISECONDS = 30_000;
/** A registry may take long over the last byte of a large layer. */
const UPLOAD_MILLISECONDS = 10 * 60_000;

export interface Call {
  method?: 'GET' | 'HEAD' | 'POST' | 'PUT';
  headers?: Record<string, string>;
  /** A function, since a refused request is sent again. */
  body?: () => Buffer | Readable | string;
  signal?: AbortSignal;
}

export interface Answer {
  url: URL;
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
}

const tokenAnswer = z.object({ token: z.string().optional(), access_token: z.string().optional() });
const errorAnswer = z.object({ errors: z.array(z.object({ code: z.string(), message: z.string().optional() })) });

/** An error in the registry's own words. */
export function refusalOf({ url, status, body }: Answer): Error {
  let said = body.toString().slice(0, 300);
  try {
    said = errorAnswer
      .parse(JSON.parse(body.toString()))
      .errors.map(({ code, message }) => `${code}: ${message}`)
      .join('; ');
  } catch {
    // It came from a proxy, or has no body.
  }
  return new Error(`${url.origin}${url.pathname}: ${status} ${STATUS_CODES[status]}: ${said}`);
}

function basicAuthorization({ username, password, auth }: Login = {}): string | undefined {
  const encoded =
    auth ?? (password === undefined ? undefined : Buffer.from(`${username}:${password}`).toString('base64'));
  return encoded && `Basic ${encoded}`;
}

/** The distribution API of one repository, with one login. It keeps the scheme and the token that worked. */
export class Connection {
  readonly #transport: Transport;
  readonly #host: string;
  readonly #path: string;
  readonly #login?: Login;
  readonly #isTrusted: boolean;
  #origin?: Promise<string>;
  #authorization?: string;

  constructor(transport: Transport, repository: string, login: Login | undefined, isTrusted: boolean) {
    const { host } = parseImageName(repository);
    this.#transport = transport;
    this.#host = new URL(`https://${host === 'docker.io' ? 'registry-1.docker.io' : host}`).host;
    this.#path = repository.slice(host.length + 1);
    this.#login = login;
    this.#isTrusted = isTrusted;
  }

  /** `target` is below the repository's own path, or a location that the registry gave. */
  async send(target: string | URL, call: Call = {}): Promise<Answer> {
    this.#origin ??= this.#open().catch((error: unknown) => {
      this.#origin = undefined;
      throw error;
    });
    const origin = await this.#origin;
    let url = new URL(target, `${origin}/v2/${this.#path}/`);
    for (let redirects = 0, renewed = false; ;) {
      const authorization = url.origin === origin ? this.#authorization : undefined;
      const answer = await this.#request(url, {
        ...call,
        headers: { ...call.headers, ...(authorization && { authorization }) },
      });
      const { location } = answer.headers;
      if (answer.status === 401 && url.origin === origin && !renewed) {
        renewed = true;
        await this.#authorize(answer);
      } else if (answer.status > 300 && answer.status < 400 && location && redirects++ < REDIRECTS) {
        url = new URL(String(location), url);
      } else return answer;
    }
  }

  async #open(): Promise<string> {
    const ping = (scheme: string): Promise<Answer> => this.#request(new URL(`${scheme}://${this.#host}/v2/`), {});
    const answer = await ping('https').catch((error: Error) => {
      if (!this.#transport.mayBePlain(this.#host) || /certificate/.test(error.message)) throw error;
      return ping('http');
    });
    if (answer.status === 401) await this.#authorize(answer);
    else if (answer.status >= 400 && answer.status !== 404) throw refusalOf(answer);
    return answer.url.origin;
  }

  async #authorize({ headers, url }: Answer): Promise<void> {
    const challenge = String(headers['www-authenticate']).slice(0, 2000);
    const { identitytoken, registrytoken } = this.#login ?? {};
    const basic = basicAuthorization(this.#login);
    if (!/^bearer/i.test(challenge) || registrytoken) {
      this.#authorization = registrytoken ? `Bearer ${registrytoken}` : basic;
      return;
    }
    const field = (name: string): string => new RegExp(`${name}="([^"]*)"`).exec(challenge)?.[1] ?? '';
    const realm = new URL(field('realm'));
    if (realm.protocol !== 'https:' && url.protocol === 'https:' && !this.#transport.isInsecure(this.#host))
      throw new Error(`${this.#host} asks for the credential at ${realm.origin}, which has no TLS`);
    const asked = { service: field('service'), scope: `repository:${this.#path}:pull,push` };
    const form = { ...asked, grant_type: 'refresh_token', client_id: 'funcflow', refresh_token: identitytoken ?? '' };
    if (!identitytoken) for (const [name, value] of Object.entries(asked)) realm.searchParams.set(name, value);
    const answer = await this.#request(
      realm,
      identitytoken
        ? {
            method: 'POST',
            headers: { 'content-type': 'application/x-www-form-urlencoded' },
            body: () => new URLSearchParams(form).toString(),
          }
        : { headers: basic ? { authorization: basic } : {} },
    );
    if (answer.status !== 200) throw refusalOf(answer);
    const { token, access_token } = tokenAnswer.parse(JSON.parse(answer.body.toString()));
    this.#authorization = `Bearer ${access_token ?? token}`;
  }

  async #request(url: URL, { method, headers, body, signal }: Call): Promise<Answer> {
    const isTrusted = this.#isTrusted && url.host === this.#host;
    if (!isTrusted) await checkHost(url.hostname);
    const patience = method === 'PUT' ? UPLOAD_MILLISECONDS : ANSWER_MILLISECONDS;
    const response = await request(url, {
      method,
      headers: { 'user-agent': 'funcflow', ...headers },
      body: body?.(),
      signal,
      dispatcher: this.#transport.dispatcherFor(url, isTrusted),
      headersTimeout: patience,
      bodyTimeout: ANSWER_MILLISECONDS,
    });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > limits.registryAnswer) throw new Error(`${url.origin} sent too large an answer`);
      chunks.push(chunk);
    }
    return { url, status: response.statusCode, headers: response.headers, body: Buffer.concat(chunks) };
  }
}
