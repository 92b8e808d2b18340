// Loaded before every Node function, so that a release drops no request.
const { Server } = module.require('node:http');

// A kept-alive connection stays with its pod after the Service has moved on. The operator says when that is, and each
// connection that is open by then, or soon after, ends with its next answer.
const DRAIN_WINDOW = 10_000;
/** A busy client has come back within this. */
const QUIET = 100;
/** How long a server's own handler has to exit, as it would on any cluster. */
const OWN_HANDLER = 30_000;
const key = process.env.FUNCFLOW_DRAIN_KEY;
const firstSeen = new WeakMap();
let drainUntil = 0;
let openRequests = 0;
let lastAnswer = 0;

// As process 1, Node ignores SIGTERM unless something handles it. As any other, it would drop its open requests.
let handlesSignal = false;
function exitWhenDrained() {
  if (handlesSignal) return;
  handlesSignal = true;
  process.prependListener('SIGTERM', () => {
    drainUntil = Infinity;
    const earliest = Date.now() + (process.listenerCount('SIGTERM') > 1 ? OWN_HANDLER : 0);
    const isDone = () => openRequests === 0 && Date.now() > Math.max(earliest, lastAnswer + QUIET);
    const timer = setInterval(() => isDone() && process.exit(), 50);
    if (process.listenerCount('SIGTERM') > 1) timer.unref();
  });
}

const { emit } = Server.prototype;
Server.prototype.emit = function (event, request, response) {
  if (event !== 'request') return emit.apply(this, arguments);
  if (key && request.headers['funcflow-drain'] === key) {
    drainUntil = Math.max(drainUntil, Date.now() + DRAIN_WINDOW);
    return Boolean(response.end());
  }
  exitWhenDrained();
  if (!firstSeen.has(request.socket)) firstSeen.set(request.socket, Date.now());
  if (firstSeen.get(request.socket) < drainUntil) response.setHeader('Connection', 'close');
  openRequests++;
  response.once('close', () => {
    openRequests--;
    lastAnswer = Date.now();
  });
  return emit.apply(this, arguments);
};

if (process.pid === 1) exitWhenDrained();
