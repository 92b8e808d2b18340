// Reads the operator's source. It shows that some call needs each verb, not that a test has run that call.
import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Cluster } from '../../../lib/kube/cluster.ts';
import { dependents } from '../../../lib/serving/dependents/index.ts';
import { kinds, type Kind } from '../../../lib/kube/kinds.ts';
import { renderChart } from '../../../deploy/generators/chart.ts';

const METHOD_CALL = /\bkube\s*\.(get|list|create|apply|patch|delete)(?:<[^(]*>)?\(\s*([\w.]+)([^\n]*)/g;
const SUBRESOURCE_PATH = /pathOf\(kinds\.(\w+), \w+, '(\w+)'\)/g;
/** A server-side apply creates what is absent. A WebSocket exec is a GET that Kubernetes also checks as a create. */
const VERBS: Record<string, string[]> = {
  apply: ['patch', 'create'],
  exec: ['get', 'create'],
  portforward: ['get', 'create'],
  log: ['get'],
};

function rights({ apiVersion, plural }: Kind, verbs: string[], subresource?: string): string[] {
  const group = apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
  return verbs.map((verb) => `${verb} ${group}/${plural}${subresource ? `/${subresource}` : ''}`);
}

/** The kinds that a call's first argument can be. */
function kindsAt(file: string, method: string, argument: string): Kind[] {
  if (argument.startsWith('kinds.')) return [kinds[argument.slice('kinds.'.length) as keyof typeof kinds]];
  if (file === 'lib/kube/inputs.ts') return [kinds.secret, kinds.configMap];
  // A dependent whose `desired` takes no world is made by a step, and only pruned there.
  if (file === 'lib/serving/converge.ts' || file === 'lib/release/finalizer.ts')
    return dependents.filter(({ desired }) => method === 'delete' || desired.length > 0).map(({ kind }) => kind);
  throw new Error(`Say in kindsAt which kinds ${file} passes to kube.${method} as ${argument}.`);
}

function neededBy(file: string): string[] {
  const source = readFileSync(file, 'utf8');
  const calls = [...source.matchAll(METHOD_CALL)].flatMap(([, method = '', argument = '', rest = '']) =>
    kindsAt(file, method, argument).flatMap((kind) =>
      rights(kind, VERBS[method] ?? [method], /, '(status|scale)'\)/.exec(rest)?.[1]),
    ),
  );
  const streams = [...source.matchAll(SUBRESOURCE_PATH)].flatMap(([, kind, subresource = '']) =>
    rights(kinds[kind as keyof typeof kinds], VERBS[subresource] ?? [], subresource),
  );
  return [...calls, ...streams];
}

test('the chart grants the verbs that the operator uses, and no others', async () => {
  const watches = new Cluster(undefined as never, dependents).stores.flatMap(({ kind }) =>
    rights(kind, ['list', 'watch']),
  );
  const calls = globSync(['{activities,lib}/**/*.ts', 'src/{operator,watcher}/*.ts']).flatMap(neededBy);

  const objects: any[] = await renderChart({ registry: 'registry.test/team' });
  const bound = objects.flatMap(({ roleRef, subjects }) =>
    subjects?.[0].name === 'funcflow' ? `${roleRef.kind} ${roleRef.name}` : [],
  );
  const granted = objects
    .filter(({ kind, metadata }) => bound.includes(`${kind} ${metadata.name}`))
    .flatMap(({ rules }) => rules as Record<'apiGroups' | 'resources' | 'verbs', string[]>[])
    .flatMap(({ apiGroups, resources, verbs }) =>
      apiGroups.flatMap((group) => resources.flatMap((name) => verbs.map((verb) => `${verb} ${group}/${name}`))),
    );
  expect([...new Set(granted)].sort()).toEqual([...new Set([...watches, ...calls])].sort());
});
