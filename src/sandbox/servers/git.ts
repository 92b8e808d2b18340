import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { readCredentials } from '../credentials.ts';
import type { Sandbox } from '../instance.ts';
import { NODE_IP, PORTS } from '../network.ts';

/** Serves public repositories over HTTP, and private ones over HTTPS to a password or a bearer token. */
export async function serveGit(sandbox: Sandbox): Promise<void> {
  const { username, password, bearerToken } = readCredentials(sandbox).git;
  const accepted = [`Basic ${btoa(`${username}:${password}`)}`, `Bearer ${bearerToken}`];

  const open = createServer((request, response) => runBackend(sandbox, 'public', request, response));
  const guarded = createTlsServer(serverCertificate(sandbox), (request, response) => {
    if (accepted.includes(request.headers.authorization ?? '')) runBackend(sandbox, 'private', request, response);
    else response.writeHead(401, { 'www-authenticate': 'Basic realm="sandbox"' }).end();
  });
  await once(open.listen(PORTS.git, NODE_IP), 'listening');
  await once(guarded.listen(PORTS.privateGit, NODE_IP), 'listening');
}

export function serverCertificate(sandbox: Sandbox): { cert: Buffer; key: Buffer } {
  return {
    cert: readFileSync(sandbox.path('private/server.crt')),
    key: readFileSync(sandbox.path('private/server.key')),
  };
}

/** Hands a request to `git http-backend`, which speaks CGI. */
function runBackend(sandbox: Sandbox, folder: string, request: IncomingMessage, response: ServerResponse): void {
  console.log(`${new Date().toISOString()} ${request.method} ${request.url}`);
  const [path, query] = (request.url ?? '').split('?');
  const env = {
    PATH: process.env.PATH,
    HOME: sandbox.path('git'),
    GIT_PROJECT_ROOT: sandbox.path('git', folder),
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: request.headers['git-protocol']?.toString(),
    REQUEST_METHOD: request.method,
    PATH_INFO: path,
    QUERY_STRING: query,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  // The backend may answer without reading the whole request.
  request.pipe(backend.stdin).on('error', () => request.resume());
  response.on('close', () => backend.stdout.destroy());
  backend.on('close', () => response.headersSent || response.writeHead(500).end());

  let head = Buffer.alloc(0);
  backend.stdout.on('data', function readHead(chunk: Buffer) {
    head = Buffer.concat([head, chunk]);
    const end = head.indexOf('\r\n\r\n');
    if (end < 0) return;
    const lines = head.subarray(0, end).toString().split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(
      lines.map((line) => line.split(': ') as [string, string]),
    );
    response.writeHead(parseInt(Status), headers).write(head.subarray(end + 4));
    backend.stdout.off('data', readHead).pipe(response);
  });
}
