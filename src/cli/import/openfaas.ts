import { readQuantities, readScaleBounds } from '../../../lib/source/func-yaml-pod.ts';
import { compact, type Field } from '../../../lib/source/yaml-field.ts';
import { milliseconds } from '../../../lib/support/duration.ts';
import type { Spec } from './imported.ts';

const SECRETS_FOLDER = '/var/openfaas/secrets';
const HEALTH_PATH = '/_/health';

/** The fields that a stack.yml's function and a resource's spec share. */
export function openFaasSpec(
  name: string,
  fn: Field,
  { process, fromFiles }: { process: Field; fromFiles?: Record<string, string> },
  notes: string[],
): Spec {
  const [labels, annotations] = [fn.at('labels'), fn.at('annotations')];
  const environment = { ...fn.at('environment').textMap(), ...fromFiles, ...compact({ fprocess: process.text() }) };
  const readOnly = fn.at('readOnlyRootFilesystem').flag() ?? fn.at('readonly_root_filesystem').flag();
  const timeout = longestRequest(environment);
  const schedules = readSchedules(annotations)?.map((schedule) => (timeout ? { ...schedule, timeout } : schedule));
  const secrets = fn
    .at('secrets')
    .items()
    .map((secret) => ({ secret: { name: secret.requiredText() } }));
  if (secrets.length > 0) {
    notes.push(`${name}: needs these Secrets in its namespace: ${secrets.map(({ secret }) => secret.name).join(', ')}`);
  }
  const deploy = compact({
    ...readScaleBounds(labels.at('com.openfaas.scale.min'), labels.at('com.openfaas.scale.max')),
    env: Object.entries(environment).map(([name, value]) => ({ name, value })),
    volumes: secrets.length > 0 ? [{ mountPath: SECRETS_FOLDER, readOnly: true, projected: { sources: secrets } }] : [],
    resources: compact({ requests: readQuantities(fn.at('requests')), limits: readQuantities(fn.at('limits')) }),
    probes: { readiness: readProbe(annotations, 'ready'), liveness: readProbe(annotations, 'health') },
    drainTimeout: timeout,
    securityContext: compact({ readOnlyRootFilesystem: readOnly || undefined }),
    serviceAccountName: annotations.at('com.openfaas.serviceaccount').text(),
    nodeSelector: readConstraints(fn.at('constraints')),
    labels: ownEntries(labels),
    annotations: ownEntries(annotations, 'topic', 'schedule'),
  });
  return compact({ image: fn.at('image').requiredText(), deploy, schedules });
}

/** How long the watchdog lets a request run. It reads a bare number as seconds. */
function longestRequest(environment: Record<string, string | undefined>): string | undefined {
  const limits = [environment.exec_timeout, environment.write_timeout].map((text = '') =>
    milliseconds(/^\d+$/.test(text) ? `${text}s` : text),
  );
  const longest = Math.min(Math.max(...limits), 24 * 3_600_000);
  return longest > 0 ? `${Math.ceil(longest / 1000)}s` : undefined;
}

/** The user's own labels or annotations. OpenFaaS's stay unread, and so are reported. */
function ownEntries(mapping: Field, ...reserved: string[]): Record<string, string> {
  const own = mapping.entries().filter(([key]) => !key.startsWith('com.openfaas.') && !reserved.includes(key));
  return Object.fromEntries(own.map(([key, field]) => [key, field.text() ?? '']));
}

function readProbe(annotations: Field, kind: 'health' | 'ready'): Record<string, unknown> {
  const at = (key: string) => annotations.at(`com.openfaas.${kind}.http.${key}`);
  const path = at('path').text() ?? annotations.at('com.openfaas.health.http.path').text() ?? HEALTH_PATH;
  const timings = ['initialDelaySeconds', 'periodSeconds', 'timeoutSeconds', 'failureThreshold'];
  return compact({ httpGet: { path }, ...Object.fromEntries(timings.map((key) => [key, at(key).count()])) });
}

function readConstraints(constraints: Field): Record<string, string> {
  const selector: Record<string, string> = {};
  for (const constraint of constraints.items()) {
    const [, key, value] = /^\s*([\w./-]+)\s*==?\s*([\w.-]*)\s*$/.exec(constraint.text() ?? '') ?? [];
    // Names under `node.` without a domain are Docker Swarm's, and would match no node.
    if (key === undefined || value === undefined || /^node\.[^/]*$/.test(key)) constraint.refuse();
    else selector[key] = value;
  }
  return selector;
}

function readSchedules(annotations: Field): Spec['schedules'] {
  const topics =
    annotations
      .at('topic')
      .text()
      ?.split(',')
      .map((topic) => topic.trim()) ?? [];
  if (topics.some((topic) => topic !== 'cron-function')) annotations.at('topic').refuse();
  if (!topics.includes('cron-function')) return [];
  // The cron connector sends an empty body.
  return [{ name: 'cron', cron: annotations.at('schedule').requiredText(), data: '' }];
}
