// Loaded before every Node function, so that a release drops no request.
const { subscribe } = module.require('node:diagnostics_channel');

// A kept-alive connection stays with its pod after the Service has moved on. Ending each one in good order once
// it is this old moves busy clients to the new pods while the old ones still serve.
const MAX_CONNECTION_AGE = 2000;
const firstSeen = new WeakMap();
let openRequests = 0;

// As process 1, Node ignores SIGTERM unless something handles it. As any other, it would drop its open requests.
let handlesSignal = false;
function exitWhenDrained() {
  if (handlesSignal) return;
  handlesSignal = true;
  process.prependListener('SIGTERM', () => {
    if (process.listenerCount('SIGTERM') === 1) setInterval(() => openRequests === 0 && process.exit(), 50);
  });
}

subscribe('http.server.request.start', ({ response, socket }) => {
  exitWhenDrained();
  if (!firstSeen.has(socket)) firstSeen.set(socket, Date.now());
  if (Date.now() - firstSeen.get(socket) > MAX_CONNECTION_AGE) response.setHeader('Connection', 'close');
  openRequests++;
  response.once('close', () => openRequests--);
});

if (process.pid === 1) exitWhenDrained();
