import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  type Client,
  type WorkflowExecutionInfo,
  type WorkflowHandle,
  type WorkflowStartOptions,
} from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import type { Ref } from '../../crds/metadata.ts';
import type { Settings } from '../support/settings.ts';
import { CHANGED, SEARCH_ATTRIBUTES, WORKFLOW_TYPES, workflowPath } from './protocol.ts';

const KEYWORD = 2;
const DEADLINE_MILLISECONDS = 15_000;
const CLOSED = "ExecutionStatus != 'Running'";
/** What a closed workflow takes in SQLite, besides twice its history. */
const RECORD_BYTES = 20_000;
const SAMPLE = 200;

export interface Start extends Pick<WorkflowStartOptions, 'workflowId' | 'staticSummary' | 'staticDetails' | 'memo'> {
  type: string;
  args: unknown[];
  /** The Function that it can be found by. */
  fn: Ref;
  /** Set for a workflow whose phase can be searched for. */
  phase?: string;
  /** Terminates a run that is open under the same id. */
  replace?: boolean;
}

function ignoreClosed(error: unknown): undefined {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
}

/** The operator's calls to Temporal about workflows, each with a deadline. */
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
    await this.call(() => connection.operatorService.addSearchAttributes({ namespace, searchAttributes })).catch(
      () => undefined,
    );
    return (this.#searchable = await this.call(known).then(
      () => true,
      () => false,
    ));
  }

  /** Returns false when a workflow with that id is already open. */
  async start({ type, fn, phase, replace, ...options }: Start): Promise<boolean> {
    const values = { cluster: this.#settings.cluster, namespace: fn.namespace, function: fn.name, phase };
    const typedSearchAttributes = Object.entries(values).flatMap(([field, value]) =>
      value ? { key: defineSearchAttributeKey(SEARCH_ATTRIBUTES[field as keyof typeof values], 'KEYWORD'), value } : [],
    );
    try {
      await this.call(() =>
        this.#client.workflow.start(type, {
          ...options,
          taskQueue: this.#settings.taskQueue,
          // A task that times out is done again from its start, so a short limit would turn a busy node into a stuck one.
          workflowTaskTimeout: '20 seconds',
          requestEagerStart: true,
          ...(replace && { workflowIdConflictPolicy: 'TERMINATE_EXISTING' }),
          ...(this.#searchable && { typedSearchAttributes }),
        }),
      );
      return true;
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
      // A Temporal that lost its database has lost the search attributes too.
      if (/search attribute/i.test(String((error as Error).cause))) await this.registerSearchAttributes();
      throw error;
    }
  }

  /** Calls an open workflow. `undefined` when there is none. */
  withOpen<T>(
    workflowId: string,
    work: (handle: WorkflowHandle) => Promise<T>,
    runId?: string,
  ): Promise<T | undefined> {
    return this.call(() => work(this.#client.workflow.getHandle(workflowId, runId))).catch(ignoreClosed);
  }

  /** Tells a workflow to look again. Returns false when it is not open. */
  async wake(workflowId: string): Promise<boolean> {
    return (await this.withOpen(workflowId, (handle) => handle.signal(CHANGED).then(() => true))) ?? false;
  }

  async countOpen(condition: string): Promise<number> {
    return (
      await this.call(() => this.#client.workflow.count(this.#query(`${condition} AND ExecutionStatus = 'Running'`)))
    ).count;
  }

  listOpen(condition: string): Promise<WorkflowExecutionInfo[]> {
    return this.#list(`${condition} AND ExecutionStatus = 'Running'`);
  }

  /** A run that was terminated or reset cannot take back the phase Failed, so it would be found as failing for ever. */
  async deleteStaleFailures(): Promise<void> {
    if (!this.#searchable) return;
    const closed = `${SEARCH_ATTRIBUTES.phase} = 'Failed' AND ${CLOSED}`;
    for (const run of await this.#list(`${closed} AND WorkflowType != '${WORKFLOW_TYPES.invocation}'`))
      await this.#delete(run);
  }

  /** Deletes the oldest closed workflows once all take more than this of Temporal's disk, and leaves a fifth free. */
  async trimClosed(mostBytes: number | undefined): Promise<void> {
    if (!mostBytes) return;
    const query = this.#query(CLOSED);
    const { count } = await this.call(() => this.#client.workflow.count(query));
    let [seen, bytes] = [0, 0];
    // Newest first. Those stand for all, so that a disk with room to spare costs one page.
    for await (const run of this.#client.workflow.list({ query, pageSize: SAMPLE })) {
      bytes += RECORD_BYTES + 2 * (run.historySize ?? 0);
      if (++seen === Math.min(SAMPLE, count) && (bytes / seen) * count <= mostBytes) return;
      if (bytes > 0.8 * mostBytes) await this.#delete(run);
    }
  }

  async #delete({ workflowId, runId }: WorkflowExecutionInfo): Promise<void> {
    const { workflowService, options } = this.#client;
    const request = { namespace: options.namespace, workflowExecution: { workflowId, runId } };
    await this.call(() => workflowService.deleteWorkflowExecution(request)).catch(() => undefined);
  }

  call<T>(work: () => Promise<T>): Promise<T> {
    return this.#client.withDeadline(Date.now() + DEADLINE_MILLISECONDS, work);
  }

  #list(condition: string): Promise<WorkflowExecutionInfo[]> {
    return this.call(() => Array.fromAsync(this.#client.workflow.list({ query: this.#query(condition) })));
  }

  #query(condition: string): string {
    return `TaskQueue = '${this.#settings.taskQueue}' AND ${condition}`;
  }
}

export function workflowUrl({ temporalUiUrl = '', temporalNamespace }: Settings, workflowId: string): string {
  return temporalUiUrl.replace(/\/$/, '') + workflowPath(temporalNamespace, workflowId);
}
