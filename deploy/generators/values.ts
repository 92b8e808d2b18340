import { z } from 'zod';
import { dnsLabel } from '../../crds/fields.ts';
import { notify } from '../../crds/notify.ts';
import { runtimeImages } from '../../lib/support/base-images.ts';
import { jsonFile, NOTICE } from './output.ts';

/** Strict, so that a misspelt value is refused instead of ignored. values.yaml describes each one. */
const group = z.strictObject;
const text = z.string();
const flag = z.boolean();
const asInKubernetes = z.record(z.string(), z.unknown());
const textMap = z.record(z.string(), z.string());
const quantity = z.union([z.string().regex(/^[0-9.]+([KMGTPE]i?|k)?$/), z.number()]);
const proxyUrl = z.string().regex(/^(https?:\/\/\S+)?$/);
const image = z.string().min(1);

const values = group({
  // No scheme and no trailing slash: it starts an image's name. The template refuses an empty one, in words.
  registry: z.string().regex(/^([^/\s]+(\/[^/\s]+)*)?$/),
  registryLayout: z.enum(['', 'nested', 'flat']),
  registryPullHost: z.string().regex(/^[^/\s]*$/),
  registrySecret: text,
  registryIdentity: flag,
  serviceAccount: group({ annotations: textMap }),
  insecureRegistries: z.array(z.string().regex(/^[^/\s,]+$/)),
  image: group({
    repository: image,
    tag: z.union([text, z.number()]),
    digest: z.string().regex(/^(sha256:[0-9a-f]{64})?$/),
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
  }),
  imagePullSecrets: z.array(group({ name: text })),
  runtimes: runtimeImages.optional(),
  images: group({ node: text, python: text, go: text, static: text, web: text, buildah: text }).partial(),
  watchNamespaces: z.array(dnsLabel).meta({ uniqueItems: true }),
  // The braces let the OCM add-on pass its variable.
  clusterName: z.string().regex(/^([A-Za-z0-9][-A-Za-z0-9._]{0,62}|\{\{CLUSTER_NAME\}\})?$/),
  replicas: z.int().min(0).max(100),
  buildConcurrency: z.int().min(1).max(1000),
  invocationRate: z.int().min(1).max(10_000),
  builders: group({ idleTime: z.string().regex(/^[0-9]+[smh]$/), maxIdle: z.int().min(1) }),
  logLevel: z.enum(['trace', 'debug', 'info', 'warn', 'error']),
  router: group({
    replicas: z.int().min(0).max(100),
    resources: asInKubernetes.optional(),
    drainSeconds: z.int().min(30),
  }),
  temporal: group({
    address: z.string().regex(/^([^/\s]+:[0-9]+)?$/),
    namespace: text.min(1),
    uiUrl: z.string().regex(/^(https?:\/\/\S+)?$/),
    apiKey: group({ existingSecret: text, key: text.min(1) }),
    tls: group({ enabled: flag, serverName: text, caSecret: text, clientSecret: text }),
    embedded: group({
      image,
      resources: asInKubernetes.optional(),
      persistence: group({ enabled: flag, size: quantity, storageClassName: text, existingClaim: text }),
    }),
  }),
  proxy: group({ httpProxy: proxyUrl, httpsProxy: proxyUrl, noProxy: text }),
  caBundle: text,
  signingSecret: text,
  notify,
  tracing: group({ endpoint: z.string().regex(/^(https?:\/\/\S+)?$/) }),
  webhook: group({ secret: text, existingSecret: text, key: text.min(1) }),
  workDisk: group({ sizeLimit: quantity, medium: z.enum(['', 'Memory']) }),
  crds: group({ install: flag }),
  monitoring: group({ podMonitor: flag, alerts: flag, dashboard: flag, labels: textMap }),
  resources: asInKubernetes.optional(),
  podSecurityContext: asInKubernetes,
  extraEnv: z.array(asInKubernetes),
  podAnnotations: textMap,
  podLabels: textMap,
  nodeSelector: textMap,
  tolerations: z.array(asInKubernetes),
  affinity: asInKubernetes,
  priorityClassName: text,
  // Helm adds this to every subchart.
  global: asInKubernetes.optional(),
});

export function valuesSchemaFile(): string {
  return jsonFile({ ...z.toJSONSchema(values, { target: 'draft-7' }), $comment: NOTICE });
}
