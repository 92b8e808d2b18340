import { z } from 'zod';

/** A CEL rule that the API server checks when the resource is applied. */
interface Rule {
  rule: string;
  message: string;
  fieldPath?: string;
}

export function rules(...list: Rule[]): { 'x-kubernetes-validations': Rule[] } {
  return { 'x-kubernetes-validations': list };
}

export const duration = z
  .string()
  .max(24)
  .meta(
    rules({
      rule: "self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$')",
      message: 'must be a duration such as 30s, 5m or 1h30m',
    }),
  );

export const timeout = z
  .string()
  .max(24)
  .meta(
    rules({
      rule: "self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s') && duration(self) <= duration('24h')",
      message: 'must be a duration above zero and up to 24h, such as 30s, 5m or 1h30m',
    }),
  );

export const objectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/);

export const dnsLabel = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/);

export const nameRef = z.object({ name: objectName.describe("The object's name, in the same namespace.") });

export const keyRef = z.object({
  name: objectName.describe("The object's name, in the same namespace."),
  key: z.string().max(253).describe('The key to read.'),
  optional: z.boolean().optional().describe('Go on without the value when it is absent.'),
});

export const textMap = z.record(z.string(), z.string());

/** An object that goes to Kubernetes as written, and that Kubernetes validates. */
export const passThrough = z.record(z.string(), z.unknown());

export const imageName = z
  .string()
  .max(512)
  .meta(
    rules({
      rule: "self.matches('^[A-Za-z0-9][A-Za-z0-9._:/-]*(@sha256:[a-f0-9]{64})?$') && !self.contains('//')",
      message: 'must be an image name such as registry.example.com/team/app:1, without a scheme or a password',
    }),
  );

export const envVar = z.object({
  name: z.string().min(1).max(253).describe("The variable's name."),
  value: z.string().optional().describe("The variable's text."),
  valueFrom: z
    .object({
      secretKeyRef: keyRef.optional().describe('A key of a Secret.'),
      configMapKeyRef: keyRef.optional().describe('A key of a ConfigMap.'),
      fieldRef: passThrough.optional().describe('A field of the pod.'),
      resourceFieldRef: passThrough.optional().describe("One of the container's requests or limits."),
    })
    .optional()
    .describe('Where the value comes from, instead of `value`.'),
});
export type EnvVar = z.infer<typeof envVar>;

const quantities = z.record(z.string(), z.union([z.int(), z.string()]));

export const resources = z.object({
  requests: quantities.optional().describe('What the scheduler reserves, such as `cpu: 100m`.'),
  limits: quantities.optional().describe('What the container may not exceed, such as `memory: 256Mi`.'),
});
export type Resources = z.infer<typeof resources>;
