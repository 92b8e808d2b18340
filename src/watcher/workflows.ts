import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  type Client,
  type WorkflowStartOptions,
} from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import type { Settings } from '../../activities/settings.ts';
import type { InvocationResource } from '../../crds/invocation.ts';
import type { Ref } from '../../crds/kinds.ts';
import { functionWorkflowId, invocationWorkflowId, keyOf } from '../../crds/names.ts';
import { SEARCH_ATTRIBUTES } from '../../crds/protocol.ts';

const KEYWORD = 2;
const DEADLINE_MILLISECONDS = 15_000;
/** What a newcomer needs to read a Function's page in the Temporal UI. */
const GUIDE =
  'This workflow is **Running** for as long as the Function exists. **Current Details** has its real state, and ' +
  '**Timeline** the steps of its releases.\n\nSignals, with no data: `retry`, `cancel`, `rollback`, `rebuild`.';

function ignoreClosed(error: unknown): void {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
}

/** The watcher's calls to Temporal. */
export class Workflows {
  readonly #client: Client;
  readonly #settings: Settings;
  #searchable = false;

  constructor(client: Client, settings: Settings) {
    this.#client = client;
    this.#settings = settings;
  }

  /** Registers the search attributes. A hosted Temporal may refuse; workflows then go without, unless they exist. */
  async registerSearchAttributes(): Promise<boolean> {
    const { connection, options } = this.#client;
    const { namespace } = options;
    const names = Object.values(SEARCH_ATTRIBUTES);
    const searchAttributes = Object.fromEntries(names.map((name) => [name, KEYWORD]));
    const known = (): Promise<unknown> =>
      this.#client.workflow.count(names.map((name) => `${name} = 'x'`).join(' AND '));
    await this.#call(() => connection.operatorService.addSearchAttributes({ namespace, searchAttributes })).catch(
      () => undefined,
    );
    return (this.#searchable = await this.#call(known).then(
      () => true,
      () => false,
    ));
  }

  async signal({ namespace, name }: Ref, signal: 'changed' | 'pushed', ...signalArgs: string[]): Promise<void> {
    const ref = { namespace, name };
    const options = this.#options(functionWorkflowId(this.#settings.cluster, ref), ref, `Function ${keyOf(ref)}`);
    await this.#start(() =>
      this.#client.workflow.signalWithStart('functionWorkflow', {
        ...options,
        staticDetails: GUIDE,
        args: [ref],
        signal,
        signalArgs,
      }),
    );
  }

  /** Tells a workflow that its Function is gone, without starting one. */
  signalGone(ref: Ref): Promise<void> {
    const handle = this.#client.workflow.getHandle(functionWorkflowId(this.#settings.cluster, ref));
    return this.#call(() => handle.signal('changed')).catch(ignoreClosed);
  }

  /** Returns false when a workflow of that name is already open. */
  async startInvocation({ metadata: { namespace, name, uid }, spec }: InvocationResource): Promise<boolean> {
    const id = invocationWorkflowId(this.#settings.cluster, { namespace, name });
    const options = this.#options(
      id,
      { namespace, name: spec.function },
      `Invocation ${namespace}/${name} of ${spec.function}`,
    );
    try {
      await this.#start(() =>
        this.#client.workflow.start('invocationWorkflow', { ...options, args: [{ namespace, name, uid }] }),
      );
      return true;
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
      throw error;
    }
  }

  cancelInvocation(ref: Ref): Promise<void> {
    const handle = this.#client.workflow.getHandle(invocationWorkflowId(this.#settings.cluster, ref));
    return this.#call(async () => void (await handle.cancel())).catch(ignoreClosed);
  }

  async countOpen(): Promise<number> {
    return (await this.#call(() => this.#client.workflow.count(this.#openQuery))).count;
  }

  listOpen(): Promise<string[]> {
    return this.#call(() =>
      Array.fromAsync(this.#client.workflow.list({ query: this.#openQuery }), ({ workflowId }) => workflowId),
    );
  }

  get #openQuery(): string {
    return `TaskQueue = '${this.#settings.taskQueue}' AND ExecutionStatus = 'Running' AND WorkflowType != 'scheduledRun'`;
  }

  #options(workflowId: string, fn: Ref, staticSummary: string): WorkflowStartOptions {
    const values = { cluster: this.#settings.cluster, namespace: fn.namespace, function: fn.name, phase: 'Pending' };
    const typedSearchAttributes = Object.entries(values).map(([field, value]) => ({
      key: defineSearchAttributeKey(SEARCH_ATTRIBUTES[field as keyof typeof values], 'KEYWORD'),
      value,
    }));
    return {
      workflowId,
      taskQueue: this.#settings.taskQueue,
      staticSummary,
      // A task that times out is done again from its start, so a short limit would turn a busy node into a stuck one.
      workflowTaskTimeout: '20 seconds',
      ...(this.#searchable && { typedSearchAttributes }),
    };
  }

  /** A Temporal that lost its database has lost the search attributes too. */
  async #start(start: () => Promise<unknown>): Promise<void> {
    await this.#call(start).catch(async (error: Error) => {
      if (/search attribute/i.test(String(error.cause))) await this.registerSearchAttributes();
      throw error;
    });
  }

  #call<T>(work: () => Promise<T>): Promise<T> {
    return this.#client.withDeadline(Date.now() + DEADLINE_MILLISECONDS, work);
  }
}
