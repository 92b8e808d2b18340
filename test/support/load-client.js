// Runs in the cluster's network for load.ts. It prints its report whenever the answers change, and when it ends.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const { host, via, path, clients, pause, limit } = JSON.parse(process.argv[2]);
const { address, port } = via ?? (await lookup(host));
const deadline = Date.now() + limit;
const report = {
  requests: 0,
  failures: [],
  answers: { keepAlive: [], fresh: [] },
  last: {},
  reusedConnections: 0,
  keptConnections: 0,
};
let stopped = false;
process.stdin.on('end', () => (stopped = true)).resume();

async function get(agent) {
  const request = http.get({ host: address, port, path, agent, headers: { host }, timeout: 20_000 });
  request.on('timeout', () => request.destroy(new Error('no answer within 20 s')));
  // A connection that breaks during the answer fails the reading of it.
  request.on('error', () => {});
  const [response] = await once(request, 'response');
  const body = await text(response);
  if (request.reusedSocket) report.reusedConnections++;
  else if (agent.keepAlive) report.keptConnections++;
  if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}: ${body}`);
  return body;
}

async function client(mode) {
  const agent = new http.Agent({ keepAlive: mode === 'keepAlive' });
  for (; !stopped && Date.now() < deadline; await sleep(pause)) {
    report.requests++;
    try {
      const body = await get(agent);
      if (report.last[mode] === body) continue;
      report.last[mode] = body;
      if (!report.answers[mode].includes(body)) report.answers[mode].push(body);
      console.log(JSON.stringify(report));
    } catch (error) {
      if (report.failures.length < 50) report.failures.push(`${new Date().toISOString()} ${mode}: ${error.message}`);
    }
  }
  agent.destroy();
}

await Promise.all(['keepAlive', 'fresh'].flatMap((mode) => Array.from({ length: clients }, () => client(mode))));
console.log(JSON.stringify(report));
process.exitCode = stopped ? 0 : 1;
process.stdin.destroy();
