import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { pino, type Logger } from 'pino';
import { createActivities } from '../../activities/index.ts';
import { Kube } from '../../lib/kube/client.ts';
import { messageOf } from '../../lib/support/errors.ts';
import { Metrics } from '../../lib/support/metrics.ts';
import { startTracing, Tracing } from '../../lib/support/tracing.ts';
import { Watcher } from '../watcher/watcher.ts';
import { serveWebhook } from '../watcher/webhook.ts';
import { readConfig, type Config } from './config.ts';
import { serveHealth } from './health.ts';
import { createServices, settingsFrom } from './services.ts';
import { connect, createWorker, installRuntime } from './temporal.ts';

/** Running steps get this long to say that they stopped, so that the next worker takes over at once. */
const SHUTDOWN_MILLISECONDS = 5000;

async function run(config: Config, log: Logger): Promise<void> {
  const stopping = new AbortController();
  const metrics = new Metrics();
  let troubles = (): string[] => ['starting'];
  serveHealth(config.FUNCFLOW_HEALTH_PORT, metrics, () => troubles());
  for (const name of ['SIGTERM', 'SIGINT']) process.once(name, () => stopping.abort());
  stopping.signal.addEventListener('abort', () => setTimeout(() => process.exit(0), SHUTDOWN_MILLISECONDS));

  // The API server and Temporal may come up after the operator.
  async function patiently<T>(what: string, work: () => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        troubles = () => [`waiting for ${what}: ${messageOf(error)}`];
        if (attempt % 20 === 0) log.warn(troubles()[0]);
        await sleep(500);
      }
    }
  }

  const kube = new Kube();
  const settings = await patiently('the API server', () => settingsFrom(config, kube));
  installRuntime(config, log);
  const { connection, client } = await patiently('Temporal', () => connect(config));
  const tracing = config.OTEL_EXPORTER_OTLP_ENDPOINT ? await startTracing(settings.cluster) : new Tracing();
  const services = await createServices(settings, kube, client, { metrics, tracing }, log);
  const watcher = new Watcher(services, log, stopping.signal);
  const [worker] = await Promise.all([
    patiently('Temporal', () => createWorker(config, connection, settings.taskQueue, createActivities(services))),
    // Activities read the stores, so no task is taken before they are full.
    watcher.sync(),
  ]);
  await patiently('Temporal', () => watcher.start());
  serveWebhook(config.FUNCFLOW_WEBHOOK_PORT, config.FUNCFLOW_WEBHOOK_SECRET, (push) => watcher.pushed(push));
  troubles = () => watcher.troubles();
  log.info({ cluster: settings.cluster, namespaces: settings.namespaces }, 'started');

  if (stopping.signal.aborted) return;
  stopping.signal.addEventListener('abort', () => worker.shutdown());
  await worker.run();
  await tracing.flush();
  log.info('stopped');
}

// V8 would let a heap grow to four times what is in use, and keeps those pages after a burst.
setFlagsFromString('--heap-growing-percent=25');

const log = pino();
try {
  const config = readConfig(process.env);
  log.level = config.FUNCFLOW_LOG_LEVEL;
  await run(config, log);
  process.exit(0);
} catch (error) {
  log.fatal(messageOf(error));
  process.exit(1);
}
