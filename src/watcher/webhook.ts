import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type Server } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';

/** GitHub's own cap on a payload. */
const MAX_BYTES = 25 * 1024 * 1024;

const addresses = z.record(z.string(), z.unknown()).default({});
const pushEvent = z.object({ repository: addresses, project: addresses, ref: z.string().optional().catch(undefined) });
const URL_FIELDS = ['clone_url', 'ssh_url', 'html_url', 'git_http_url', 'git_ssh_url'];

export interface Push {
  urls: string[];
  ref?: string;
  defaultBranch?: string;
}

function same(given: unknown, expected: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return typeof given === 'string' && timingSafeEqual(digest(given), digest(expected));
}

/** GitHub and Gitea sign the body; GitLab sends the secret itself. */
export function isAuthentic(headers: IncomingHttpHeaders, body: Buffer, secret: string): boolean {
  const signature = createHmac('sha256', secret).update(body).digest('hex');
  return (
    same(headers['x-hub-signature-256'], `sha256=${signature}`) ||
    same(headers['x-gitea-signature'], signature) ||
    same(headers['x-gitlab-token'], secret)
  );
}

function readPush(headers: IncomingHttpHeaders, body: Buffer): Push {
  const isForm = headers['content-type']?.startsWith('application/x-www-form-urlencoded');
  const json = (isForm && new URLSearchParams(body.toString()).get('payload')) || body.toString();
  const { repository, project, ref } = pushEvent.parse(JSON.parse(json));
  const texts = (field: string): string[] =>
    [repository[field], project[field]].filter((one) => typeof one === 'string');
  return { urls: URL_FIELDS.flatMap(texts), ref, defaultBranch: texts('default_branch')[0] };
}

/** Takes push events. One only says "look now": what is released always comes from the repository itself. */
export function serveWebhook(port: number, secret: string | undefined, onPush: (push: Push) => number): Server {
  async function answer(request: IncomingMessage): Promise<[number, string]> {
    if (request.method !== 'POST' || request.url !== '/webhook') return [404, 'POST push events to /webhook'];
    if (!secret?.trim()) return [403, "the webhook is off; set the chart's webhook.secret"];
    if (!(Number(request.headers['content-length']) <= MAX_BYTES))
      return [413, 'send a Content-Length of at most 25 MiB'];
    const body = await buffer(request);
    if (!isAuthentic(request.headers, body, secret.trim()))
      return [401, 'the signature or token does not match the secret'];
    return [202, `${onPush(readPush(request.headers, body))} Functions follow this repository`];
  }

  const server = createServer({ requestTimeout: 30_000 }, (request, response) => {
    void answer(request)
      .catch((): [number, string] => [400, 'the body is not a push event in JSON'])
      .then(([code, text]) =>
        response.writeHead(code, { 'content-type': 'text/plain', connection: 'close' }).end(`${text}\n`),
      );
  });
  // Bodies are held to check their signature, so this bounds what strangers can make the operator hold.
  server.maxConnections = 16;
  return server.listen(port);
}
