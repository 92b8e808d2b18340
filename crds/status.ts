import { z } from 'zod';
import { textMap } from './fields.ts';
import { answer } from './request.ts';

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

const stage = z.enum(['clone', 'build', 'push', 'deploy', 'invoke', 'promote']);
export type Stage = z.infer<typeof stage>;

const keys = z.object({
  source: z.string().describe('A hash of the spec fields that shape the image.'),
  release: z.string().describe('A hash of the spec fields that shape a release.'),
  spec: z.string().describe('A hash of the spec without `suspend` and `schedules`.'),
});
export type Keys = z.infer<typeof keys>;

const release = z.object({
  number: z.int().describe('Counts the releases of this Function, from 1.'),
  trigger: z
    .enum(['Created', 'SpecChanged', 'NewCommit', 'ConfigChanged', 'Retry', 'Rebuild', 'Rollback', 'Resumed'])
    .describe('Why the release happened.'),
  outcome: z
    .enum(['Succeeded', 'Failed', 'Cancelled', 'Superseded'])
    .optional()
    .describe('How it ended. Set before `finishedAt` while it is being undone.'),
  stage: stage.optional().describe('The step that is running, or the last that ran.'),
  attempts: z.int().optional().describe('How often that step has been tried.'),
  reason: z.string().optional().describe("The last fault's kind, in one word."),
  message: z.string().optional().describe("The last fault's cause and mend, with the last lines of its log."),
  startedAt: z.string().describe('When it started.'),
  finishedAt: z.string().optional().describe('When it ended, undo included.'),
  stages: z
    .array(z.object({ name: stage.describe('The step.'), milliseconds: z.int().describe('How long it took.') }))
    .describe('The steps that finished.'),
  commit: z.string().optional().describe('The commit that was built.'),
  tree: z.string().optional().describe("The newest hash of the function's folder that was seen."),
  built: z.string().optional().describe('What the build step left for the push step, until it ends.'),
  image: z.string().optional().describe('The image, by digest.'),
  reuses: z.int().optional().describe('The earlier release whose image this one runs.'),
  rollback: z.boolean().optional().describe("True when it also runs that release's settings, and not the spec's."),
  rebuild: z.boolean().optional().describe('True when it ignores caches.'),
  plan: z.array(stage).describe('The steps that it needs.'),
  answer: answer.optional().describe('Its answer to `spec.invoke`, until it ends.'),
  keys: keys.describe('The spec that it answers.'),
  inputs: textMap.describe('Fingerprints of the Secrets and ConfigMaps that the spec named at its start.'),
  config: textMap.optional().describe('Fingerprints of the Secrets and ConfigMaps that its pods use.'),
});
export type Release = z.infer<typeof release>;

export const phase = z.enum([
  'Pending',
  'Cloning',
  'Building',
  'Pushing',
  'Deploying',
  'Invoking',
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
  url: z.string().optional().describe("The function's address in the cluster."),
  externalUrl: z.string().optional().describe("The route's address."),
  replicas: z.int().optional().describe("The number of the serving release's pods."),
  readyReplicas: z.int().optional().describe('How many of them are ready.'),
  selector: z.string().optional().describe("Selects the serving release's pods."),
  invoke: answer.optional().describe("The serving release's answer to `spec.invoke`."),
  workflowId: z.string().optional().describe("The Function's Temporal workflow."),
  workflowUrl: z.string().optional().describe("That workflow's page in the Temporal UI."),
  serving: z.int().optional().describe('The number of the release that is serving, or built when deploy is off.'),
  attempt: release.optional().describe('The newest release, running or ended.'),
  releases: z.array(release).optional().describe('The last ten releases that ended, newest first.'),
  schedules: z.array(z.string()).optional().describe('The names of the schedules that exist in Temporal.'),
  handled: textMap
    .optional()
    .describe('The last value of each signal annotation, and the last signal, that were acted on.'),
  observed: z.string().optional().describe('A hash of everything that this status accounts for.'),
  sequence: z.int().default(0).describe('Counts status writes, so that a stale writer is refused.'),
  conditions: conditions.describe(
    '`Ready`, `Available`, `Reconciling` and `Stalled`, and one for each step: `Cloned`, `Built`, `Pushed`, ' +
      '`Deployed`, `Invoked` and `Promoted`.',
  ),
});
export type FunctionStatus = z.infer<typeof functionStatus>;
