import { expect } from 'vitest';
import { consistently, eventually } from './eventually.ts';
import type { Namespace } from './namespace.ts';
import { temporal } from './sandbox.ts';

/** A server that needs no build Job. It answers with its text, and with `SUFFIX` if that is set. */
export function server(text: string, status = 200) {
  return `console.log('started ${text}');
require('node:http').createServer((request, response) => response.writeHead(${status}).end('${text}' + (process.env.SUFFIX ?? ''))).listen(process.env.PORT);`;
}

/** A project whose build prints a mark of its own, then waits until someone creates /work/go in its pod. */
export function heldBuild(text: string) {
  const scripts = { postinstall: 'echo "build in $(cat /etc/hostname)"; until [ -e /work/go ]; do sleep 0.1; done' };
  return { 'server.js': server(text), 'package.json': JSON.stringify({ scripts }) };
}

export async function runningBuild(ns: Namespace, name: string) {
  return eventually(
    async () => {
      const pods = await ns.list('Pod', `funcflow.dev/function=${name},funcflow.dev/role=build`);
      const pod = pods.find(({ metadata }) => !metadata.deletionTimestamp);
      return (await ns.kubectl('logs', pod!.metadata.name)).includes('\nbuild in ') && pod!;
    },
    { timeout: 240_000, interval: 500 },
  ) as Promise<any>;
}

export function releaseBuild(ns: Namespace, pod: any) {
  return ns.kubectl('exec', pod.metadata.name, '--', 'touch', '/work/go');
}

export function ready(fn: any) {
  return fn.status.conditions.find(({ type }: any) => type === 'Ready');
}

/** The history of a Function's, a Release's or an Invocation's workflow. */
export async function historyOf(fn: any): Promise<any[]> {
  return JSON.parse(await temporal('workflow', 'show', '--workflow-id', fn.status.workflowId, '--output', 'json'))
    .events;
}

export async function activitiesOf(fn: any): Promise<string[]> {
  return (await historyOf(fn)).flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
}

export async function namesOf(ns: Namespace, kind: string, name: string) {
  return (await ns.list(kind, `funcflow.dev/function=${name}`)).map(({ metadata }) => metadata.name);
}

/** Waits until a Function's status has been left alone for a second, and returns the Function. */
export function atRest(ns: Namespace, name: string) {
  return eventually(async () => {
    const before = await ns.get('Function', name);
    const unchanged = async () =>
      (await ns.get('Function', name)).metadata.resourceVersion === before.metadata.resourceVersion;
    await consistently(unchanged, { timeout: 1000 });
    return before;
  });
}

/** For a test that waits for replaced pods to go, and is not about the bake. */
export const SHORT_BAKE = { rollout: { bake: '1s' } };

export async function describeWorkflow(workflowId: string): Promise<any> {
  return JSON.parse(await temporal('workflow', 'describe', '--workflow-id', workflowId, '--output', 'json'));
}

/** Waits until a workflow's newest run has the status, such as FAILED. */
export function untilWorkflowIs(workflowId: string, status: string) {
  return eventually(async () => {
    const description = await describeWorkflow(workflowId);
    expect(description.workflowExecutionInfo.status).toBe(`WORKFLOW_EXECUTION_STATUS_${status}`);
    return description;
  });
}

/** What the Temporal UI shows as a workflow's Current Details, on one line. */
export async function pageOf(workflowId: string): Promise<string> {
  const answer = await temporal(
    'workflow',
    'query',
    '-w',
    workflowId,
    '--type',
    '__temporal_workflow_metadata',
    '-o',
    'json',
  );
  return JSON.parse(answer).queryResult[0].currentDetails.replace(/\s+/g, ' ');
}

export function untilPageSays(workflowId: string, text: RegExp | string) {
  return eventually(async () => expect(await pageOf(workflowId)).toMatch(text));
}
