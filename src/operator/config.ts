import { tmpdir } from 'node:os';
import { z } from 'zod';
import { notify } from '../../crds/notify.ts';
import { runtimeImages } from '../../lib/support/base-images.ts';

const list = z
  .string()
  .default('')
  .transform((text) => text.split(/[\s,]+/).filter(Boolean));
const optional = z.string().optional();
const proxyUrl = z
  .url({ protocol: /^https?$/, error: 'must be a URL such as http://proxy.example.com:3128' })
  .optional();
const port = (fallback: number): z.ZodDefault<z.ZodCoercedNumber> =>
  z.coerce.number().int().min(0).max(65_535).default(fallback);

const environment = z.object({
  FUNCFLOW_REGISTRY: z
    .string({ error: 'is required' })
    .transform((text) => text.replace(/\/+$/, ''))
    .pipe(
      z
        .string()
        .regex(
          /^[a-z0-9.-]+(:\d+)?(\/[a-z0-9._-]+)*$/,
          'must be a host and a path, such as registry.example.com/functions',
        ),
    ),
  FUNCFLOW_REGISTRY_LAYOUT: z.enum(['nested', 'flat']).optional(),
  FUNCFLOW_REGISTRY_PULL_HOST: optional,
  FUNCFLOW_REGISTRY_AUTH_FILE: optional,
  FUNCFLOW_REGISTRY_IDENTITY: z.stringbool().default(false),
  FUNCFLOW_INSECURE_REGISTRIES: list,
  FUNCFLOW_WATCH_NAMESPACES: list,
  FUNCFLOW_NAMESPACE: z.string({ error: 'is required' }),
  FUNCFLOW_ROUTER_SELECTOR: z.string().default('app.kubernetes.io/name=funcflow-router'),
  FUNCFLOW_CLUSTER_NAME: z
    .string()
    .regex(/^[\w.-]{1,63}$/, 'must be letters, digits, dots and dashes')
    .optional(),
  FUNCFLOW_RUNTIMES: z
    .string()
    .default('{}')
    .transform((text): unknown => JSON.parse(text))
    .pipe(runtimeImages),
  FUNCFLOW_IMAGE_NODE: optional,
  FUNCFLOW_IMAGE_PYTHON: optional,
  FUNCFLOW_IMAGE_GO: optional,
  FUNCFLOW_IMAGE_STATIC: optional,
  FUNCFLOW_IMAGE_WEB: optional,
  FUNCFLOW_IMAGE_BUILDAH: optional,
  FUNCFLOW_HTTP_PROXY: proxyUrl,
  FUNCFLOW_HTTPS_PROXY: proxyUrl,
  FUNCFLOW_NO_PROXY: optional,
  FUNCFLOW_CA_FILE: optional,
  FUNCFLOW_SIGNING_DIR: optional,
  FUNCFLOW_NOTIFY: z
    .string()
    .default('[]')
    .transform((text): unknown => JSON.parse(text))
    .pipe(notify),
  OTEL_EXPORTER_OTLP_ENDPOINT: optional,
  FUNCFLOW_WEBHOOK_SECRET: optional,
  FUNCFLOW_INVOCATION_RATE: z.coerce.number().int().min(1).default(8),
  FUNCFLOW_BUILD_CONCURRENCY: z.coerce.number().int().min(1).default(4),
  FUNCFLOW_BUILDER_IDLE_TIME: z.string().default('10m'),
  FUNCFLOW_IDLE_BUILDERS: z.coerce.number().int().min(1).default(20),
  FUNCFLOW_WORK_DIR: z.string().default(tmpdir()),
  FUNCFLOW_WORK_DISK_SIZE: z.string().default('10Gi'),
  FUNCFLOW_LOG_LEVEL: z.enum(['trace', 'debug', 'info', 'warn', 'error']).default('info'),
  FUNCFLOW_WEBHOOK_PORT: port(8080),
  FUNCFLOW_HEALTH_PORT: port(8081),
  FUNCFLOW_SDK_METRICS_PORT: port(9464),
  FUNCFLOW_TEMPORAL_DISK_SIZE: optional,
  FUNCFLOW_TEMPORAL_UI_URL: z.url().optional(),
  TEMPORAL_ADDRESS: z.string().default('127.0.0.1:7233'),
  TEMPORAL_NAMESPACE: z.string().default('default'),
  TEMPORAL_API_KEY: optional,
  TEMPORAL_TLS: z.stringbool().default(false),
  TEMPORAL_TLS_SERVER_NAME: optional,
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: optional,
  TEMPORAL_TLS_CLIENT_CERT_PATH: optional,
  TEMPORAL_TLS_CLIENT_KEY_PATH: optional,
});

export type Config = z.infer<typeof environment>;

/** Reads the variables that the chart sets. An empty one counts as unset. */
export function readConfig(variables: NodeJS.ProcessEnv): Config {
  const result = environment.safeParse(Object.fromEntries(Object.entries(variables).filter(([, value]) => value)));
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join('.')} ${message}`);
  throw new Error(`the configuration is not valid: ${faults.join('; ')}`);
}
