// What stands in front of a hosted Temporal: it demands a client certificate and an API key.
import { readFileSync } from 'node:fs';
import { connect, constants, createSecureServer } from 'node:http2';

const read = (name) => readFileSync(`/gate/${name}`, 'utf8');
const authorization = `Bearer ${read('apiKey')}`;
const tls = { key: read('tls.key'), cert: read('tls.crt'), ca: read('ca.crt') };
const ignore = () => {};

createSecureServer({ ...tls, requestCert: true, rejectUnauthorized: true })
  .on('session', (session) => {
    const temporal = connect('http://127.0.0.1:7233').on('error', () => session.destroy());
    session.on('close', () => temporal.destroy()).on('stream', (call, headers) => forward(call, headers, temporal));
  })
  .listen(7443);
process.on('SIGTERM', () => process.exit());

function forward(call, headers, temporal) {
  call.on('error', ignore);
  if (headers.authorization !== authorization) {
    return call.respond({ 'content-type': 'application/grpc', 'grpc-status': '16' }, { endStream: true });
  }
  if (temporal.closed || temporal.destroyed) return call.session.destroy();
  let trailers = {};
  const upstream = temporal.request({ ...headers, ':scheme': 'http' }).on('error', () => call.close());
  upstream.on('trailers', (received) => (trailers = received));
  upstream.on('response', (answer, flags) => {
    if (call.destroyed) return;
    const endStream = Boolean(flags & constants.NGHTTP2_FLAG_END_STREAM);
    call.respond(answer, { endStream, waitForTrailers: !endStream });
    if (!endStream) upstream.pipe(call);
  });
  call.on('wantTrailers', () => call.sendTrailers(trailers));
  call.on('close', () => upstream.close(constants.NGHTTP2_CANCEL)).pipe(upstream);
}
