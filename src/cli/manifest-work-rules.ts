import type { Ref } from '../../crds/metadata.ts';
import { GROUP, type Kind } from '../../lib/kube/kinds.ts';

const FEEDBACK: Record<string, Record<string, string>> = {
  Function: {
    phase: '.status.phase',
    ready: '.status.conditions[?(@.type=="Ready")].status',
    message: '.status.message',
    commit: '.status.commit',
    image: '.status.image',
    url: '.status.url',
    readyReplicas: '.status.readyReplicas',
    statusCode: '.status.invoke.statusCode',
    body: '.status.invoke.body',
  },
  Invocation: {
    phase: '.status.phase',
    message: '.status.message',
    attempts: '.status.attempts',
    statusCode: '.status.statusCode',
    body: '.status.body',
  },
};

/**
 * Guards every field, because the agent turns a CEL error into False, and a rollout reads
 * `Progressing=False` as success.
 */
function holds(type: string): string {
  return (
    'has(object.status) && has(object.status.conditions) && ' +
    'object.status.observedGeneration == object.metadata.generation && ' +
    `object.status.conditions.exists(c, c.type == '${type}' && c.status == 'True')`
  );
}

function rule(condition: string, expression: string): object {
  const messageExpression = "has(object.status) && has(object.status.message) ? object.status.message : ''";
  return { condition, type: 'CEL', celExpressions: [expression], messageExpression };
}

/** What the work agent reports about one Function or Invocation. */
export function manifestConfig(kind: Kind, { namespace, name }: Ref, { degrades }: { degrades: boolean }): object {
  const jsonPaths = Object.entries(FEEDBACK[kind.kind] ?? {}).map(([name, path]) => ({ name, path }));
  return {
    resourceIdentifier: { group: GROUP, resource: kind.plural, namespace, name },
    // A plain update would fight the API server's defaults and `kubectl scale` every few minutes.
    updateStrategy: { type: 'ServerSideApply', serverSideApply: { force: true } },
    feedbackScrapeType: 'Watch',
    feedbackRules: [{ type: 'JSONPaths', jsonPaths }],
    conditionRules: [
      rule('Ready', holds('Ready')),
      // A failure stays Progressing: a rollout counts it only when both this and Degraded are true.
      rule('Progressing', `!(${holds('Ready')})`),
      ...(degrades ? [rule('Degraded', holds('Stalled'))] : []),
    ],
  };
}
