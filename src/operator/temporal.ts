import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
  type LogEntry,
  type NativeConnectionOptions,
} from '@temporalio/worker';
import type { Logger } from 'pino';
import type { Activities } from '../../activities/index.ts';
import { messageOf } from '../../lib/support/errors.ts';
import type { Config } from './config.ts';

export const WORKFLOW_BUNDLE = fileURLToPath(new URL('workflows.js', import.meta.url));

function connectionOptions(config: Config): NativeConnectionOptions {
  const [ca, crt, key] = [
    config.TEMPORAL_TLS_SERVER_CA_CERT_PATH,
    config.TEMPORAL_TLS_CLIENT_CERT_PATH,
    config.TEMPORAL_TLS_CLIENT_KEY_PATH,
  ].map((path) => (path ? readFileSync(path) : undefined));
  const tls = {
    serverNameOverride: config.TEMPORAL_TLS_SERVER_NAME,
    serverRootCACertificate: ca,
    clientCertPair: crt && key && { crt, key },
  };
  return { address: config.TEMPORAL_ADDRESS, apiKey: config.TEMPORAL_API_KEY?.trim(), tls: config.TEMPORAL_TLS && tls };
}

/** The client and the worker share one connection, so that a new workflow's first task comes with the answer to its start. */
export async function connect(config: Config): Promise<{ connection: NativeConnection; client: Client }> {
  const connection = await NativeConnection.connect(connectionOptions(config));
  return { connection, client: new Client({ connection, namespace: config.TEMPORAL_NAMESPACE }) };
}

/** Sends the SDK's logs to pino, serves its metrics, and leaves signals to the operator's own shutdown. */
export function installRuntime(config: Config, log: Logger): void {
  const forward = ({ level, message, meta = {} }: LogEntry): void => {
    const { workflowId, activityType, error } = meta as Record<string, unknown>;
    log[level === 'ERROR' ? 'error' : 'warn']({ workflowId, activityType, error: error && messageOf(error) }, message);
  };
  Runtime.install({
    logger: new DefaultLogger('WARN', forward),
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'ERROR' }), forward: {} },
      metrics: { prometheus: { bindAddress: `0.0.0.0:${config.FUNCFLOW_SDK_METRICS_PORT}` } },
    },
  });
}

export function createWorker(
  config: Config,
  connection: NativeConnection,
  taskQueue: string,
  activities: Activities,
): Promise<Worker> {
  return Worker.create({
    connection,
    namespace: config.TEMPORAL_NAMESPACE,
    taskQueue,
    activities,
    workflowBundle: { codePath: WORKFLOW_BUNDLE },
    // A run that cannot replay or that throws would hang as Running. Failed, it is replaced by the sweep.
    workflowFailureErrorTypes: { '*': ['Error', 'NondeterminismError'] },
    // Steps mostly wait. Builds have a bound of their own, so a queue of them holds up nothing else.
    maxConcurrentActivityTaskExecutions: 5000,
    maxConcurrentWorkflowTaskExecutions: 20,
    maxCachedWorkflows: 200,
    maxHeartbeatThrottleInterval: '3 seconds',
    stickyQueueScheduleToStartTimeout: '5 seconds',
  });
}
