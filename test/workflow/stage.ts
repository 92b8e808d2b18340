/**
 * Runs the workflows on a real Temporal server. The activities are stand-ins, scripted by each test, over a
 * status that is kept in memory. test/e2e runs the real ones.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { execaSync } from 'execa';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { stale } from '../../activities/support/faults.ts';
import { packagePath } from '../../src/sandbox/instance.ts';
import { eventually } from '../support/eventually.ts';

export const STEPS = ['clone', 'build', 'push', 'deploy', 'invoke', 'promote'];
export const workflowBundle = { codePath: packagePath('dist/workflows.js') };

let environment: TestWorkflowEnvironment;

export function useTemporal() {
  beforeAll(async () => {
    Runtime.install({ logger: new DefaultLogger('ERROR') });
    const executable = { type: 'existing-path', path: execaSync('which', ['temporal']).stdout } as const;
    const tuning = ['history.transferProcessorMaxPollRPS=1000', 'system.enableActivityEagerExecution=true'];
    const extraArgs = tuning.flatMap((value) => ['--dynamic-config-value', value]);
    environment = await TestWorkflowEnvironment.createLocal({
      server: { executable, extraArgs },
      client: { identity: 'test' },
    });
  });
  afterAll(() => environment.teardown());
}

export function failure(message: string, nonRetryable: boolean) {
  return Object.assign(ApplicationFailure.create({ message, type: 'Scripted', nonRetryable }), { stack: '' });
}

export async function startWorker(activities: object) {
  const taskQueue = randomUUID();
  const worker = await Worker.create({
    connection: environment.nativeConnection,
    taskQueue,
    workflowBundle,
    activities,
    identity: 'test',
  });
  const running = worker.run();
  onTestFinished(() => (worker.shutdown(), running));
  return { taskQueue, client: environment.client };
}

export class ScriptedFunction {
  status: any = { observedGeneration: -1, sequence: 0 };
  spec = { version: 1, prebuilt: false, deleting: false, schedules: [] as string[] };
  /** The steps and undos that ran, in order. */
  calls: string[] = [];
  notices: any[] = [];
  /** What a step or undo does in place of succeeding. */
  script: Record<string, (() => unknown) | undefined> = {};
  readonly id = randomUUID();
  #temporal!: Awaited<ReturnType<typeof startWorker>>;

  static async start(setUp: (fn: ScriptedFunction) => void = () => {}) {
    const fn = new ScriptedFunction();
    setUp(fn);
    fn.#temporal = await startWorker(fn.#activities());
    await fn.signal('changed');
    return fn;
  }

  get handle() {
    return this.#temporal.client.workflow.getHandle(this.id);
  }

  async signal(signal: string, ...signalArgs: unknown[]) {
    const { client, taskQueue } = this.#temporal;
    const args = [{ namespace: 'team', name: 'hello' }];
    await client.workflow.signalWithStart('functionWorkflow', {
      workflowId: this.id,
      taskQueue,
      args,
      signal,
      signalArgs,
    });
  }

  edit() {
    this.spec.version++;
    return this.signal('changed');
  }

  async reaches(phase: string) {
    const reached = () => this.status.phase === phase && this.status.observedGeneration === this.spec.version;
    await eventually(reached, { interval: 5, timeout: 30_000 });
  }

  /** Like the real steps, this one stops once the status says that its release has an outcome. */
  hang = async () => {
    while (!this.status.attempt.outcome) await sleep(5, undefined, { signal: Context.current().cancellationSignal });
    throw failure('stopped', false);
  };

  #seen() {
    const { version, prebuilt, deleting, schedules } = this.spec;
    const numbers = [this.status.attempt, ...(this.status.releases ?? [])].flatMap((release) => release?.number ?? []);
    return {
      ...{ uid: 'uid', generation: version, deleting, prebuilt, suspended: false, deploys: true, verifies: !prebuilt },
      keys: { source: `${version}`, release: `${version}`, spec: `${version}` },
      schedules: { key: schedules.join(), names: schedules },
      ...{ annotations: {}, named: {}, used: {}, records: numbers, drifted: false },
      health: Object.fromEntries(numbers.map((number) => [number, { wanted: 1, replicas: 1, readyReplicas: 1 }])),
    };
  }

  #activities() {
    const scripted = [...STEPS, 'removeBuild', 'withdraw', 'finalize'].map((name) => [
      name,
      async () => {
        this.calls.push(name);
        await this.script[name]?.();
        return STEPS.includes(name) ? { tree: 'tree', image: `image-${this.spec.version}` } : undefined;
      },
    ]);
    return {
      ...Object.fromEntries(scripted),
      load: async () => ({ status: this.status, seen: this.#seen() }),
      observe: async () => this.#seen(),
      syncSchedules: async () => ({ names: this.spec.schedules }),
      writeStatus: async ({ sequence }: any, status: any, _seen: any, notices: any[]) => {
        if (sequence !== this.status.sequence) throw stale();
        this.notices.push(...notices);
        this.status = { ...status, sequence: sequence + 1 };
        return sequence + 1;
      },
    };
  }
}
