import { z } from 'zod';
import { dnsLabel, duration, rules, timeout } from './fields.ts';
import type { KubeObject } from './metadata.ts';
import { answer, request, retries } from './request.ts';
import { conditions } from './status.ts';

/** How many of a namespace's Invocations may be starting at once. */
export const STARTING_INVOCATIONS = 8;

/** As the status's default, this costs a long queue no write. */
const WAITING = {
  observedGeneration: -1,
  phase: 'Pending',
  message: `Waiting for its turn; the operator starts ${STARTING_INVOCATIONS} of a namespace's Invocations at a time`,
} as const;

const invocationSpec = request
  .extend({
    function: dnsLabel.describe('The Function to call, in the same namespace.'),
    retries,
    waitTimeout: timeout.default('30m').describe('How long to wait for the Function to be available.'),
    ttl: duration
      .default('24h')
      .describe('How long the Invocation is kept once it has finished. `0s` keeps it for ever.'),
  })
  .meta(rules({ rule: 'self == oldSelf', message: 'an Invocation cannot change; make a new one' }));

const invocationStatus = answer.extend({
  observedGeneration: z.int().describe('The generation that this status speaks of; -1 before the first look.'),
  phase: z
    .enum(['Pending', 'Running', 'Succeeded', 'Failed', 'Cancelled'])
    .optional()
    .describe('The state, in one word.'),
  message: z.string().optional().describe('What it waits for, or why the last attempt failed.'),
  attempts: z.int().optional().describe('How many calls were started.'),
  startedAt: z.string().optional().describe('When the workflow started.'),
  finishedAt: z.string().optional().describe('When it succeeded, failed or was cancelled.'),
  workflowId: z.string().optional().describe("The Invocation's Temporal workflow."),
  conditions: conditions.describe(
    '`Ready` and `Succeeded` once it has succeeded; `Stalled` and `Failed` if it will not.',
  ),
});
export type InvocationStatus = z.infer<typeof invocationStatus>;

export const invocationSchema = z
  .object({
    spec: invocationSpec.describe('The call to make.'),
    status: invocationStatus.prefault(WAITING).describe('How the call went.'),
  })
  .describe('One durable call to a Function.');

export type InvocationResource = KubeObject & z.infer<typeof invocationSchema>;
