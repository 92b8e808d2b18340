import { z } from 'zod';
import { dnsLabel, envVar, nameRef, objectName, passThrough, resources, rules, textMap, timeout } from './fields.ts';

const autoscale = z
  .object({
    min: z
      .int()
      .min(0)
      .max(10_000)
      .optional()
      .describe(
        'The fewest pods. At 0 the function sleeps when idle, and a request wakes it. Default: 1, or 0 on Knative.',
      ),
    max: z.int().min(1).max(10_000).describe('The most pods.'),
    cpu: z
      .int()
      .min(1)
      .optional()
      .describe(
        'The target CPU use, in percent of the CPU request, or of half a core if there is none. Default: 80. Not on Knative, nor with `concurrency`.',
      ),
    concurrency: z
      .int()
      .min(1)
      .optional()
      .describe('The target number of open requests a pod. Default: 100 if `min` is 0 and there is no `cpu`.'),
    idleAfter: timeout.optional().describe('How long after its last request it goes down to `min`. Default: 5m.'),
    holdTimeout: timeout
      .optional()
      .describe('How long a request waits for a pod before it gets a 504. Default: 1m. Not on Knative.'),
    maxHeld: z
      .int()
      .min(1)
      .max(10_000)
      .optional()
      .describe('How many may wait in each router. Others get a 503. Default: 1000. Not on Knative.'),
  })
  .meta(rules({ rule: '!has(self.min) || self.min <= self.max', message: 'min must not be above max' }));

const wholeObject = nameRef.extend({ optional: z.boolean().optional().describe('Go on when the object is absent.') });

const envFrom = z.object({
  prefix: z.string().optional().describe('Text to put before each name.'),
  secretRef: wholeObject.optional().describe('Import every key of a Secret.'),
  configMapRef: wholeObject.optional().describe('Import every key of a ConfigMap.'),
});

const fileOptions = {
  items: z.array(passThrough).optional().describe('The keys to mount, each with `key` and `path`. Default: all.'),
  defaultMode: z.int().optional().describe("The files' mode."),
  optional: z.boolean().optional().describe('Go on when the object is absent.'),
};

const projection = nameRef.extend({ items: fileOptions.items, optional: fileOptions.optional });

const volume = z
  .object({
    name: dnsLabel.optional().describe("The volume's name in the pod. Default: made from its position."),
    mountPath: z.string().max(1024).regex(/^\//).describe('Where the volume appears.'),
    subPath: z.string().optional().describe('Mount only this file or folder of the volume.'),
    readOnly: z.boolean().optional().describe('Forbid writes.'),
    secret: z
      .object({ secretName: objectName.describe("The Secret's name."), ...fileOptions })
      .optional()
      .describe('A Secret, as in a Pod.'),
    configMap: nameRef.extend(fileOptions).optional().describe('A ConfigMap, as in a Pod.'),
    projected: z
      .object({
        sources: z
          .array(
            z.object({
              secret: projection.optional().describe("A Secret's keys."),
              configMap: projection.optional().describe("A ConfigMap's keys."),
            }),
          )
          .max(64)
          .describe('The objects whose keys share the folder.'),
      })
      .optional()
      .describe('Several Secrets and ConfigMaps in one folder, as in a Pod.'),
    emptyDir: passThrough.optional().describe('Scratch space, as in a Pod.'),
    persistentVolumeClaim: passThrough.optional().describe('A claim, as in a Pod.'),
  })
  .meta(
    rules({
      rule: '[has(self.secret), has(self.configMap), has(self.projected), has(self.emptyDir), has(self.persistentVolumeClaim)].exists_one(x, x)',
      message: 'set one of secret, configMap, projected, emptyDir and persistentVolumeClaim',
    }),
  );

const route = z
  .object({
    host: z
      .string()
      .max(253)
      .regex(/^(\*\.)?[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/)
      .describe('The host name to answer on.'),
    path: z.string().max(1024).regex(/^\//).default('/').describe('The path prefix.'),
    gateway: z
      .object({
        name: objectName.describe("The Gateway's name."),
        namespace: dnsLabel.optional().describe("The Gateway's namespace. Default: the Function's."),
        sectionName: objectName.optional().describe('The listener. Default: all.'),
      })
      .optional()
      .describe('Make an HTTPRoute on this Gateway. Default: make an Ingress.'),
    ingressClassName: objectName.optional().describe("The Ingress's class. Default: the cluster's."),
    tlsSecretName: objectName.optional().describe("The Secret with the Ingress's certificate."),
    annotations: textMap
      .optional()
      .describe('Annotations of the Ingress or HTTPRoute. Snippets are refused.')
      .meta({
        maxProperties: 64,
        ...rules({
          rule: "self.all(key, !key.endsWith('-snippet') && !key.endsWith('-snippets'))",
          message: 'a snippet would configure the shared ingress controller; remove it',
        }),
      }),
  })
  .meta(
    rules({
      rule: '!has(self.gateway) || !(has(self.ingressClassName) || has(self.tlsSecretName))',
      message: 'ingressClassName and tlsSecretName belong to an Ingress; remove them or gateway',
    }),
  );

/** What shapes a release's pods. A change to any of these makes a new release. */
export const podSettings = z.object({
  port: z
    .int()
    .min(1)
    .max(65_535)
    .optional()
    .describe('The port that the function listens on, given to it as `PORT`. Default: 8080.'),
  command: z.array(z.string()).optional().describe("Replaces the image's entry point."),
  args: z.array(z.string()).optional().describe("Replaces the image's arguments."),
  env: z.array(envVar).max(1024).optional().describe('Variables, as in a Pod.'),
  envFrom: z.array(envFrom).max(64).optional().describe('Variables from whole Secrets and ConfigMaps, as in a Pod.'),
  volumes: z.array(volume).max(64).optional().describe('Volumes, each with its mount path.'),
  resources: resources.optional().describe('Requests and limits. Default: requests of 10m CPU and 64Mi.'),
  probes: z
    .object({
      readiness: passThrough
        .optional()
        .describe("As in a Pod. Default: the runtime's health path, else the open port."),
      liveness: passThrough.optional().describe("As in a Pod. Default: the runtime's health path, else none."),
      startup: passThrough.optional().describe('As in a Pod. Default: none.'),
    })
    .optional()
    .describe('Health checks.'),
  drainTimeout: timeout
    .optional()
    .describe('How long a pod that is replaced may take over its open requests. Default: 5m.'),
  securityContext: z
    .object({
      runAsUser: z
        .int()
        .min(0)
        .optional()
        .describe("The user id. Default: the image's if it is a number above 0, else 65532."),
      runAsGroup: z.int().min(0).optional().describe("The group id. Default: the image's."),
      fsGroup: z.int().min(0).optional().describe('The group that owns mounted volumes.'),
      readOnlyRootFilesystem: z.boolean().optional().describe('Forbid writes outside volumes and `/tmp`.'),
    })
    .optional()
    .describe('Who the function runs as.'),
  serviceAccountName: objectName.optional().describe("The pods' service account. Without one they get no token."),
  imagePullSecrets: z.array(nameRef).max(16).optional().describe('Secrets that the nodes pull the image with.'),
  nodeSelector: textMap.optional().describe('Labels that a node must have. Builds follow it too.'),
  tolerations: z.array(passThrough).optional().describe('As in a Pod. Builds follow them too.'),
  labels: textMap.optional().describe("Labels of the pods. Funcflow's own labels win."),
  annotations: textMap.optional().describe('Annotations of the pods.'),
});
export type PodSettings = z.infer<typeof podSettings>;

export const deploy = z
  .object({
    enabled: z.boolean().default(true).describe('`false` builds and pushes only, and removes what was serving.'),
    target: z.enum(['deployment', 'knative']).default('deployment').describe('What runs the function.'),
    replicas: z
      .int()
      .min(0)
      .max(10_000)
      .optional()
      .describe('The number of pods. Default: `scale` in func.yaml, else 1.'),
    autoscale: autoscale.optional().describe('Scale with the load. Wins over any `replicas` but 0.'),
    route: route.optional().describe('Reach the function from outside the cluster.'),
    public: z.boolean().optional().describe("On Knative: also answer on Knative's domain, from outside the cluster."),
    timeout: timeout.default('5m').describe("How long a release's pods may take to become ready."),
    ...podSettings.shape,
  })
  .meta(
    rules(
      {
        rule: "!has(self.route) || self.target != 'knative'",
        message: 'Knative routes requests itself; remove route, and use a DomainMapping',
      },
      {
        rule: "!has(self.public) || self.target == 'knative'",
        message: 'public is for Knative; use route to reach a Deployment from outside',
      },
    ),
  );
export type Deploy = z.infer<typeof deploy>;
