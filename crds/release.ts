import { z } from 'zod';
import type { V1PodTemplateSpec } from '@kubernetes/client-node';
import { deploy, podSettings } from './deploy.ts';
import { passThrough, rules, textMap } from './fields.ts';
import type { KubeObject } from './metadata.ts';
import { answer, request } from './request.ts';
import { build, detected, git } from './source.ts';
import { outcome, stage, trigger } from './status.ts';

/** The part of a Function's spec that a release answers. Inline and uploaded files are kept as a hash, since they can be large. */
export const releaseSettings = z.object({
  source: z.object({ git: git.optional(), inlineHash: z.string().optional() }).optional(),
  image: z.string().optional(),
  build: build.prefault({}),
  deploy: deploy.prefault({}),
  invoke: request.optional(),
});
export type ReleaseSettings = z.infer<typeof releaseSettings>;

/** An image, and how it wants to be run where the spec does not say. */
export const artifact = z.object({
  image: z.string(),
  /** Set for an image of one platform, which only such nodes can run. */
  architecture: z.string().optional(),
  /** True when the image names a user id above 0, which is the only kind that the kubelet can check. */
  nonRoot: z.boolean(),
  /** The id to run any other image as: the one that the platform assigns, or that of the user whom the image names. */
  user: z.int().optional(),
  format: request.shape.format,
  /** Put before `deploy.command`, so that it runs in the same environment as the project's own start command. */
  launcher: z.array(z.string()).optional(),
  /** True when its entry point ends kept-alive connections on being told to. */
  drains: z.boolean().optional(),
  replicas: deploy.shape.replicas,
  autoscale: deploy.shape.autoscale,
  settings: podSettings,
  /** What it was built on, each as NAME:TAG@DIGEST. The first is the one that it runs on. */
  bases: z.array(z.string()).optional(),
});
export type Artifact = z.infer<typeof artifact>;

/** An object that the API server stores as it is. It was checked as part of the Function. */
function opaque<T>(): z.ZodType<T> {
  return passThrough as z.ZodType as z.ZodType<T>;
}

const copy = <Field extends keyof ReleaseSettings>(field: Field): z.ZodType<NonNullable<ReleaseSettings[Field]>> =>
  opaque<NonNullable<ReleaseSettings[Field]>>().describe(`The Function's \`spec.${field}\` that this release runs.`);

export const stepName = z.enum([...stage.options, 'bake', 'retire']);
export type StepName = z.infer<typeof stepName>;

const hold = z.object({
  settings: opaque<ReleaseSettings>().describe("The Function's spec that is held back."),
  pinned: z.boolean().optional().describe('True when only `unpin` ends the hold.'),
});

const releaseSpec = z
  .object({
    function: z.string().describe('The Function that it belongs to.'),
    number: z.int().describe('Counts the releases of that Function, from 1.'),
    trigger,
    steps: z.array(stepName).describe('The steps that it may need, in order.'),
    source: copy('source').optional(),
    image: z.string().optional().describe("The Function's `spec.image` that this release runs."),
    build: copy('build'),
    deploy: copy('deploy'),
    invoke: copy('invoke').optional(),
    previous: z.int().optional().describe('The release that served before these settings, where a rollback goes.'),
    reuses: z.int().optional().describe('The earlier release whose image it runs.'),
    refreshes: z.int().optional().describe('The serving release that it restarts, as for a changed Secret.'),
    rebuild: z.boolean().optional().describe('True when it ignores caches.'),
    bases: z.array(z.string()).optional().describe('The moved base images that it builds the serving commit on.'),
    traceparent: z.string().optional().describe('The span of the webhook that led to it.'),
    hold: hold.optional().describe('Set on a rollback: what must not be released again by itself.'),
    inputs: textMap.describe('Fingerprints of the Secrets and ConfigMaps that it depended on at its start.'),
    requestedBy: z.string().optional().describe('The signal or annotation that made it, so that each acts once.'),
  })
  .meta({
    'x-kubernetes-map-type': 'atomic',
    ...rules({ rule: 'self == oldSelf', message: 'a Release cannot change; change its Function' }),
  });
export type ReleaseSpec = z.infer<typeof releaseSpec>;

export const releaseStatus = z.object({
  phase: z
    .enum(['Running', ...outcome.options])
    .describe('`Running` until it has ended, which includes its bake and any undo. Then its outcome.'),
  outcome: outcome.optional().describe('How it ends. Set before `finishedAt` while it is being undone.'),
  step: stepName.optional().describe('The step that is running, or the last that ran.'),
  stepStartedAt: z.string().optional().describe('When that step started.'),
  attempts: z.int().optional().describe('How often that step has failed.'),
  reason: z.string().optional().describe("The last error's kind, in one word."),
  message: z.string().optional().describe("The last error's cause and fix, with the last lines of its log."),
  steps: z
    .array(z.object({ name: stepName.describe('The step.'), milliseconds: z.int().describe('How long it took.') }))
    .describe('The steps that finished.'),
  undone: z.array(z.string()).optional().describe('What was undone after it failed or was stopped.'),
  startedAt: z.string().describe('When it started.'),
  promotedAt: z.string().optional().describe('When it took traffic.'),
  approvedAt: z.string().optional().describe('When a person approved it.'),
  canary: z
    .object({
      step: z.int().describe("Which of the canary's steps it is at, from 0."),
      since: z.string().describe('When that step began.'),
      lacksRequests: z.boolean().optional().describe('True once its pause is over and it has had too few requests.'),
      approved: z.boolean().optional().describe('True when a person has cut that step short.'),
    })
    .optional()
    .describe('How far its canary has come.'),
  overlapUntil: z.string().optional().describe('Until when the pods that it replaces get requests too.'),
  bakeUntil: z.string().optional().describe('Until when the release that it replaced stands by.'),
  finishedAt: z.string().optional().describe('When it ended, bake and undo included.'),
  weight: z
    .int()
    .optional()
    .describe('The percentage of requests that it may take. A newer release takes its share first.'),
  commit: z.string().optional().describe('The commit that it runs.'),
  tree: z.string().optional().describe('A hash of all in that commit that the function is built from.'),
  heldTree: z.string().optional().describe('For a rollback, that hash of the commit that is held back.'),
  detected: detected.optional().describe('How the project is built and started, and which files say so.'),
  built: z.string().optional().describe('What the build step left for the push step.'),
  bases: z.array(z.string()).optional().describe('What the build step built on.'),
  cache: z.string().optional().describe("The tag of the image that the Function's next builder can start on."),
  image: z.string().optional().describe('The image, by digest.'),
  artifact: opaque<Artifact>().optional().describe('How that image wants to be run where the spec does not say.'),
  workload: z.string().optional().describe("Its pods' Deployment. Releases whose pods are the same share one."),
  template: opaque<V1PodTemplateSpec>().optional().describe('Its pod template, rendered once.'),
  config: textMap.optional().describe('Fingerprints of the Secrets and ConfigMaps that its pods use.'),
  crashes: z.int().optional().describe('How often its containers had exited when they became ready.'),
  answer: answer.optional().describe('Its answer to `spec.invoke`.'),
  retryRequestedAt: z.string().optional().describe('When `retry` last cut a backoff short.'),
  requestedBy: z.string().optional().describe('The last signal or annotation that acted on it.'),
  followUps: z.array(z.string()).optional().describe('The notices and the SBOM that are still to come.'),
  workflowId: z.string().optional().describe('Its Temporal workflow.'),
});
export type ReleaseStatus = z.infer<typeof releaseStatus>;

export const releaseSchema = z
  .object({
    spec: releaseSpec.describe('What to run. It never changes.'),
    status: releaseStatus.meta({ 'x-kubernetes-map-type': 'atomic' }).optional().describe('How far it came.'),
  })
  .describe('One release of a Function, named NAME-NUMBER. Only the operator writes it.');

/** A Release as the operator uses it. One that was restored without its status has that of its checkpoint. */
export type Release = KubeObject & { spec: ReleaseSpec; status: ReleaseStatus; statusLost?: boolean };
