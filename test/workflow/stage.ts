/**
 * Runs the workflows on a real Temporal server. The activities are stand-ins, scripted by each test, over a
 * Release that is kept in memory. test/e2e runs the real ones.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { execaSync } from 'execa';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { terminal, transient } from '../../lib/support/errors.ts';
import { packagePath } from '../../src/bootstrap/package.ts';

export const ALL_STEPS = ['clone', 'build', 'push', 'deploy', 'invoke', 'promote', 'bake', 'retire'];
const FUNCTION = { namespace: 'team', name: 'hello' };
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

export class ScriptedRelease {
  progress: any = { version: 0, steps: ALL_STEPS, step: 'clone', finished: false, summary: 'A release', page: '' };
  bakeMilliseconds = 0;
  /** The steps and undos that ran, in order. */
  calls: string[] = [];
  undoError?: string;
  /** What a step or undo does in place of succeeding. */
  script: Record<string, (() => unknown) | undefined> = {};
  readonly #id = randomUUID();
  #temporal!: Awaited<ReturnType<typeof startWorker>>;

  static async start(setUp: (release: ScriptedRelease) => void = () => {}) {
    const release = new ScriptedRelease();
    setUp(release);
    release.#temporal = await startWorker(release.#activities());
    await release.run();
    return release;
  }

  get handle() {
    return this.#temporal.client.workflow.getHandle(this.#id);
  }

  async run() {
    const { client, taskQueue } = this.#temporal;
    const subject = { namespace: 'team', name: 'hello-2', uid: 'uid', fn: FUNCTION, number: 2 };
    await client.workflow.start('releaseWorkflow', { workflowId: this.#id, taskQueue, args: [subject, this.progress] });
  }

  async ending() {
    await this.handle.result().catch(() => undefined);
    return (await this.handle.describe()).status.name;
  }

  change(fields: object) {
    return (this.progress = { ...this.progress, ...fields, version: this.progress.version + 1 });
  }

  /** Like the real steps, this one stops once its Release has an outcome. */
  hang = async () => {
    const { cancellationSignal: signal, info } = Context.current();
    while (!this.progress.outcome && (await this.handle.describe()).runId === info.workflowExecution?.runId)
      await sleep(20, undefined, { signal });
    throw transient('Stopped', 'stopped');
  };

  fail = () => {
    this.change({ outcome: 'Failed' });
    throw terminal('Broken', 'it broke');
  };

  #activities() {
    const scripted = [...ALL_STEPS, 'removeBuild', 'withdraw'].map((name) => [
      name,
      async () => {
        const isStep = ALL_STEPS.includes(name);
        if (isStep && this.progress.outcome) return this.progress;
        this.calls.push(name);
        await this.script[name]?.();
        if (!isStep) return undefined;
        if (name === 'promote') this.change({ bakeUntil: new Date(Date.now() + this.bakeMilliseconds).toISOString() });
        const step = ALL_STEPS[ALL_STEPS.indexOf(name) + 1];
        return this.change(step ? { step } : { step, outcome: 'Succeeded', finished: true });
      },
    ]);
    return {
      ...Object.fromEntries(scripted),
      readRelease: async () => this.progress,
      finishRelease: async (_: unknown, undoError?: string) => (
        (this.undoError = undoError),
        this.change({ finished: true })
      ),
      requestCancellation: async () => void (await this.handle.cancel()),
      submitSignal: async (_: unknown, { name }: any) =>
        void this.change(name === 'cancel' ? { outcome: 'Cancelled' } : { retryRequestedAt: new Date().toISOString() }),
    };
  }
}

/** A Function's own workflow, and what it has passed on. */
export async function startScriptedFunction() {
  const seen = { submitted: [] as any[], handOvers: 0 };
  const overview = () => ({ status: { phase: 'Ready' }, page: '', version: `${seen.submitted.length}` });
  const { client, taskQueue } = await startWorker({
    submitSignal: async (_: unknown, signal: object) => void seen.submitted.push(signal),
    describeFunction: async () => overview(),
    handOver: async () => void seen.handOvers++,
  });
  await client.workflow.start('functionOverview', { workflowId: taskQueue, taskQueue, args: [FUNCTION, overview()] });
  return Object.assign(seen, { client, handle: client.workflow.getHandle(taskQueue) });
}
