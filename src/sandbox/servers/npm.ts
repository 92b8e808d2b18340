import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { PRIVATE_PACKAGE, readCredentials } from '../credentials.ts';
import type { Sandbox } from '../instance.ts';
import { NODE_IP, PORTS, PRIVATE_NPM_URL } from '../network.ts';
import { serverCertificate } from './git.ts';

/** A stand-in for a private npm registry: it serves one package, and only to the holder of the token. */
export async function serveNpm(sandbox: Sandbox): Promise<void> {
  const { name, version } = PRIVATE_PACKAGE;
  const tarball = await packPackage();
  const tarballPath = `${name}/-/private-${version}.tgz`;
  const dist = {
    tarball: `${PRIVATE_NPM_URL}${tarballPath}`,
    integrity: `sha512-${createHash('sha512').update(tarball).digest('base64')}`,
  };
  const metadata = { name, 'dist-tags': { latest: version }, versions: { [version]: { name, version, dist } } };
  const { npmToken } = readCredentials(sandbox);

  const server = createServer(serverCertificate(sandbox), (request, response) => {
    const path = request.url?.slice(1).replace(/%2f/i, '/');
    const json = (status: number, body: object): unknown =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (request.headers.authorization !== `Bearer ${npmToken}`) json(401, { error: 'a valid token is required' });
    else if (path === name) json(200, metadata);
    else if (path === tarballPath) response.end(tarball);
    else json(404, { error: 'not found' });
  });
  await once(server.listen(PORTS.privateNpm, NODE_IP), 'listening');
}

async function packPackage(): Promise<Buffer> {
  const { name, version, message } = PRIVATE_PACKAGE;
  const archive = pack();
  // A fixed time keeps the integrity hash valid across restarts.
  const mtime = new Date(0);
  archive.entry({ name: 'package/package.json', mtime }, JSON.stringify({ name, version }));
  archive.entry({ name: 'package/index.js', mtime }, `exports.message = ${JSON.stringify(message)};\n`);
  archive.finalize();
  return gzipSync(Buffer.concat(await Array.fromAsync(archive as AsyncIterable<Buffer>)));
}
