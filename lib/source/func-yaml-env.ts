import type { PodSettings } from '../../crds/deploy.ts';
import type { EnvVar } from '../../crds/fields.ts';
import type { Field } from './yaml-field.ts';

type Variables = Required<Pick<PodSettings, 'env' | 'envFrom'>>;

const OBJECT_TEMPLATE = /^{{\s*(secret|configMap):([a-z0-9][-a-z0-9.]*)(?::([-._a-zA-Z0-9]+))?\s*}}$/;
const LOCAL_TEMPLATE = /^{{\s*env\s*:\s*\w+\s*}}$/;

/** The pairs of a list of `name` and `value`, or of the mapping that the earliest files have. */
function pairs(list: Field, nameKey: string): { entry: Field; name?: string; value: string }[] {
  const all = list.isList
    ? list.items().map((entry) => ({ entry, name: entry.at(nameKey).text(), value: entry.at('value').text() ?? '' }))
    : list.entries().map(([name, entry]) => ({ entry, name, value: entry.text() ?? '' }));
  // `{{ env:VAR }}` means the author's machine. Here it would read the operator's environment.
  for (const { entry, value } of all) if (LOCAL_TEMPLATE.test(value)) entry.refuse();
  return all.filter(({ value }) => !LOCAL_TEMPLATE.test(value));
}

export function readEnvs(list: Field, { wholeObjects }: { wholeObjects: boolean }): Variables {
  const env: EnvVar[] = [];
  const envFrom: Variables['envFrom'] = [];
  for (const { entry, name, value } of pairs(list, 'name')) {
    const [, kind, object, key] = OBJECT_TEMPLATE.exec(value) ?? [];
    if (object && key && name) env.push({ name, valueFrom: { [`${kind}KeyRef`]: { name: object, key } } });
    else if (object && !key && !name) {
      if (wholeObjects) envFrom.push({ [`${kind}Ref`]: { name: object } });
      else entry.refuse();
    } else if (value.startsWith('{{')) {
      entry.fail(
        'has a template that does not fit; with a name write {{ secret:NAME:KEY }}, ' +
          'without one {{ secret:NAME }}, or the same with configMap',
      );
    } else if (name) env.push({ name, value });
    else entry.fail('has no name; add one');
  }
  return { env, envFrom };
}

export function readLabels(list: Field): Record<string, string> {
  return Object.fromEntries(
    pairs(list, 'key').map(({ entry, name, value }) => [name ?? entry.fail('has no key; add one'), value]),
  );
}
