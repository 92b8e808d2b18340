import { z } from 'zod';
import { deploy } from './deploy.ts';
import { dnsLabel, duration, imageName, rules, timeout } from './fields.ts';
import type { KubeObject } from './metadata.ts';
import { notify } from './notify.ts';
import { request, retries } from './request.ts';
import { build, source } from './source.ts';
import { functionStatus } from './status.ts';

const schedule = request.extend({
  name: dnsLabel.describe("The schedule's name, unique in the Function."),
  cron: z
    .string()
    .max(128)
    .describe('When to call: five cron fields, or a form such as `@hourly` or `@every 30s`.')
    .meta(
      rules({
        rule: "self.matches('^ *(@[a-z]+( [0-9a-z/]+)?|[-0-9A-Za-z*,/?]+( +[-0-9A-Za-z*,/?]+){4,6}) *$')",
        message: 'must be five cron fields, such as "0 6 * * *", or a form such as @hourly or "@every 30s"',
      }),
    ),
  timeZone: z.string().max(64).default('UTC').describe('An IANA time zone, such as `Europe/Paris`.'),
  retries,
  overlap: z
    .boolean()
    .optional()
    .describe('`true` ends a call at its timeout, and tries again though the function may still be at work.'),
  historyLimit: z.int().min(1).max(100).default(5).describe('How many finished Invocations to keep.'),
});
export type Schedule = z.infer<typeof schedule>;

const canary = z.object({
  steps: z
    .array(
      z.object({
        weight: z.int().min(1).max(99).describe("The new release's percentage of the requests."),
        pause: duration.default('1m').describe('How long it keeps that share at the least.'),
      }),
    )
    .min(1)
    .max(20)
    .describe('The shares, in order. After the last it takes all.'),
  maxErrorPercent: z
    .number()
    .min(0)
    .max(100)
    .default(1)
    .describe('The share of its answers that may be 5xx, or missing.'),
  maxLatency: timeout.optional().describe('The time within which 95% of its answers must start. Default: any.'),
  minRequests: z
    .int()
    .min(1)
    .default(20)
    .describe('How many requests it must have had at each step to be judged. It waits for them.'),
});
export type Canary = z.infer<typeof canary>;

const rollout = z.object({
  canary: canary.optional().describe('Move traffic in steps, and withdraw a release whose requests fail.'),
  approval: z
    .enum(['Automatic', 'Manual'])
    .optional()
    .describe('`Manual` holds each verified release, without traffic, until `approve`. Default: `Automatic`.'),
  overlap: duration
    .optional()
    .describe(
      'How long old and new pods both get requests, for a load balancer that is slow to register pods. Default: 30s behind an ALB or GCE Ingress, else 0s.',
    ),
  bake: duration
    .default('1m')
    .describe(
      'How long the replaced release stands by. If the new one crashes or loses its pods in that time, traffic goes ' +
        'back. `0s` turns that off.',
    ),
});

const previews = z.object({
  branches: z
    .string()
    .max(255)
    .describe('Which branches, such as `preview/*`. A star stands for any text.')
    .meta(
      rules({ rule: "self.matches('^[^* ]*([*]+[^* ]*){0,2}$')", message: 'must have at most two stars and no space' }),
    ),
  max: z.int().min(1).max(100).default(5).describe('The most previews at a time.'),
  secrets: z
    .boolean()
    .optional()
    .describe(
      "`true` gives previews this Function's Secrets, claims and service account. Whoever can push a branch can then read them.",
    ),
});
export type Previews = z.infer<typeof previews>;

const functionSpec = z
  .object({
    source: source.optional().describe('What to build. Either this or `image`.'),
    image: imageName.optional().describe('A prebuilt image. A tag is pinned to its digest when it is released.'),
    build: build.prefault({}).describe('How to build the source.'),
    deploy: deploy.prefault({}).describe('How to run the image. These fields win over func.yaml.'),
    invoke: request.optional().describe('A call that each release must answer well before it takes traffic.'),
    rollout: rollout.prefault({}).describe('How a verified release replaces the one that is serving.'),
    schedules: z
      .array(schedule)
      .max(20)
      .optional()
      .describe('Calls on a timetable. Each run is an Invocation.')
      .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] }),
    notify: notify.optional().describe("Who is told of its releases. Default: the chart's `notify`."),
    previews: previews.optional().describe('Gives each matching branch a Function of its own, which sleeps when idle.'),
    suspend: z.boolean().default(false).describe('Pauses releases, polling, repair and schedules. Pods keep serving.'),
  })
  .meta(
    rules(
      { rule: 'has(self.source) != has(self.image)', message: 'set either source or image' },
      {
        rule: '!has(self.previews) || (has(self.source) && has(self.source.git))',
        message: 'previews need source.git',
      },
      {
        rule: 'has(self.source) || self.deploy.enabled',
        message: 'a prebuilt image with deploy.enabled false leaves nothing to do; use deploy.replicas 0',
      },
      {
        rule: "!has(self.rollout.canary) || self.deploy.target != 'knative'",
        message:
          "a canary is judged by Funcflow's own router, which Knative's requests do not pass; remove rollout.canary, or set deploy.target to deployment",
      },
    ),
  );
export type FunctionSpec = z.infer<typeof functionSpec>;

export const functionSchema = z
  .object({
    spec: functionSpec.describe('What to build and run.'),
    status: functionStatus
      .prefault({ observedGeneration: -1, message: 'Waiting for its turn with the operator' })
      // It has one writer, and a record of who owns each field would nearly double the object.
      .meta({ 'x-kubernetes-map-type': 'atomic' })
      .describe('What Funcflow last saw and did.'),
  })
  .describe('A function that Funcflow builds, verifies and serves.')
  .meta(
    rules(
      {
        rule: "self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')",
        message:
          'metadata.name also names a Service, so it must start with a letter, end with a letter or digit, ' +
          'and hold at most 63 lower-case letters, digits and dashes',
      },
      {
        rule: "self.spec.deploy.target != 'knative' || size(self.metadata.name) <= 50",
        message: "on Knative, metadata.name starts each revision's name, so it must hold at most 50 characters",
      },
    ),
  );

export type FunctionResource = KubeObject & z.infer<typeof functionSchema>;
