import { z } from 'zod';
import { textMap } from './fields.ts';
import { answer } from './request.ts';
import { detected } from './source.ts';

export const condition = z.object({
  type: z.string().describe('What the condition is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().describe('Why, in one word.'),
  message: z.string().describe('Why, for people.'),
  observedGeneration: z.int().describe('The generation that it speaks of.'),
  lastTransitionTime: z.string().describe('When `status` last changed.'),
});
export type Condition = z.infer<typeof condition>;

export const conditions = z
  .array(condition)
  .optional()
  .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] });

export const stage = z.enum(['clone', 'build', 'push', 'deploy', 'invoke', 'approve', 'canary', 'promote']);
export type Stage = z.infer<typeof stage>;

export const trigger = z
  .enum([
    'Created',
    'SpecChanged',
    'NewCommit',
    'ConfigChanged',
    'BaseChanged',
    'Retry',
    'Rebuild',
    'Rollback',
    'Unpinned',
    'Resumed',
  ])
  .describe('Why the release happened.');
export type Trigger = z.infer<typeof trigger>;

export const outcome = z.enum(['Succeeded', 'Failed', 'Cancelled', 'Superseded']);
export type Outcome = z.infer<typeof outcome>;

// Loose, because the API server would otherwise drop the fields of format 1 before its migration has read them.
const releaseSummary = z.looseObject({
  number: z.int().describe('Counts the releases of this Function, from 1. Its Release is NAME-NUMBER.'),
  trigger,
  outcome: outcome
    .optional()
    .describe('`Succeeded` once it has traffic, which a failed bake takes back. Any other is set as its undo starts.'),
  stage: stage.optional().describe('The step that is running, or the last that ran.'),
  attempts: z.int().optional().describe('How often that step has been tried.'),
  reason: z.string().optional().describe("The last error's kind, in one word."),
  message: z.string().optional().describe("The last error's cause and fix, with the last lines of its log."),
  startedAt: z.string().describe('When it started.'),
  finishedAt: z.string().optional().describe('When it had taken traffic, or had been undone.'),
  bakeUntil: z.string().optional().describe('While it bakes: until when the release that it replaced stands by.'),
  stages: z
    .array(z.object({ name: stage.describe('The step.'), milliseconds: z.int().describe('How long it took.') }))
    .describe('The steps that finished.'),
  commit: z.string().optional().describe('The commit that was built.'),
  image: z.string().optional().describe('The image, by digest.'),
  reuses: z.int().optional().describe('The earlier release whose image this one runs.'),
  rollback: z.boolean().optional().describe("True when it also runs that release's settings, and not the spec's."),
  rebuild: z.boolean().optional().describe('True when it ignores caches.'),
  plan: z.array(stage).describe('The steps that it needs.'),
});
export type ReleaseSummary = z.infer<typeof releaseSummary>;

export const phase = z.enum([
  'Pending',
  'Cloning',
  'Building',
  'Pushing',
  'Deploying',
  'Invoking',
  'AwaitingApproval',
  'Canary',
  'Ready',
  'Built',
  'Failed',
  'Cancelled',
  'RolledBack',
  'Suspended',
  'Deleting',
]);
export type Phase = z.infer<typeof phase>;

export const functionStatus = z.object({
  observedGeneration: z.int().describe('The generation that this status speaks of; -1 before the first look.'),
  phase: phase.optional().describe('The state, in one word.'),
  message: z.string().optional().describe("The Ready condition's message."),
  commit: z.string().optional().describe('The commit that is serving, or built when deploy is off.'),
  shortCommit: z.string().optional().describe('The start of `commit`, for tables.'),
  image: z.string().optional().describe('The image that is serving, or built when deploy is off.'),
  baseImage: z.string().optional().describe('What that image was built on, by tag and digest.'),
  detected: detected.optional().describe('How the newest release that read the project builds and starts it.'),
  url: z.string().optional().describe("The function's address in the cluster."),
  externalUrl: z.string().optional().describe("The route's address."),
  replicas: z.int().optional().describe("The number of the serving release's pods."),
  readyReplicas: z.int().optional().describe('How many of them are ready.'),
  restarts: z.int().optional().describe('How often their containers have crashed.'),
  lastCrash: z
    .object({
      release: z.int().describe('The release that was serving.'),
      pod: z.string().describe('The pod whose container exited.'),
      at: z.string().describe('When it exited.'),
      message: z.string().describe('How it exited, with the gist of its log.'),
    })
    .optional()
    .describe('The last crash of the serving release.'),
  traffic: z
    .array(
      z.object({
        release: z.int().describe('The release that they went to.'),
        requests: z.int().describe('How many were answered.'),
        errors: z.int().describe('How many of those with a 5xx status.'),
        coldStarts: z.int().describe('How often a request woke it.'),
        medianMilliseconds: z.number().optional().describe('Half of the answers started within this time.'),
        p95Milliseconds: z.number().optional().describe('95% of them did within this.'),
      }),
    )
    .optional()
    .describe('Requests through the routers since those started. It is some seconds behind.'),
  selector: z.string().optional().describe("Selects the serving release's pods."),
  invoke: answer.optional().describe("The serving release's answer to `spec.invoke`."),
  workflowId: z.string().optional().describe("The Function's Temporal workflow."),
  workflowUrl: z.string().optional().describe("That workflow's page in the Temporal UI."),
  serving: z.int().optional().describe('The number of the release that is serving, or built when deploy is off.'),
  standby: z.int().optional().describe('The number of the release that stands by during a bake.'),
  pinned: z.int().optional().describe('The release that `rollback --to` pinned, until `unpin`.'),
  attempt: releaseSummary.optional().describe('The newest release, running or ended.'),
  releases: z.array(releaseSummary).optional().describe('The last ten releases that ended, newest first.'),
  schedules: z.array(z.string()).optional().describe('The names of the schedules that exist in Temporal.'),
  pausedSchedules: z.array(z.string()).optional().describe('Those of them that someone has paused in Temporal.'),
  scheduleRuns: z
    .array(
      z.object({
        name: z.string().describe("The schedule's name."),
        next: z.string().optional().describe('When it runs next.'),
        lastPhase: z
          .string()
          .optional()
          .describe('How its last finished run ended. `Refused` if a quota or a policy kept it from starting.'),
        lastFinishedAt: z.string().optional().describe('When that was.'),
      }),
    )
    .optional()
    .describe("Each schedule's last result and next run."),
  ignored: z
    .object({ message: z.string().describe('Which signal, and why.'), at: z.string().describe('When.') })
    .optional()
    .describe('The last signal, if it was ignored.'),
  handled: textMap
    .optional()
    .describe('The last value of each signal annotation, and the last signal, that were acted on.'),
  sequence: z.int().default(0).describe('Counts status writes.'),
  conditions: conditions.describe(
    '`Ready`, `Available`, `Reconciling`, `Stalled`, `Following` for a git source, and one for each step: `Cloned`, `Built`, `Pushed`, ' +
      '`Deployed`, `Invoked` and `Promoted`, and `Approved` and `CanaryPassed` where the release has those steps.',
  ),
});
export type FunctionStatus = z.infer<typeof functionStatus>;
