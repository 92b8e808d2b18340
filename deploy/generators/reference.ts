import { functionSchema } from '../../crds/function.ts';
import { invocationSchema } from '../../crds/invocation.ts';
import { releaseSchema } from '../../crds/release.ts';
import { openApiSchema, type OpenApiSchema } from './definitions.ts';
import { NOTICE } from './output.ts';

const INTRODUCTION = `<!-- ${NOTICE} -->

# API reference

All three kinds are namespaced and belong to \`funcflow.dev/v1alpha1\`. \`kubectl explain fn.spec\` gives the same text.

\`\`\`yaml
apiVersion: funcflow.dev/v1alpha1
kind: Function
metadata: { name: hello }
spec:
  source:
    git: { url: https://git.example.com/team/functions.git, path: hello }
  invoke:
    data: '{"name":"Ada"}'
    expect: { bodyContains: Ada }
---
apiVersion: funcflow.dev/v1alpha1
kind: Invocation
metadata: { name: hello-1 }
spec: { function: hello, data: '{"name":"Ada"}' }
\`\`\``;

/** The heading under which each shape was first described, so that a shared one appears once. */
type Headings = Map<string, string>;

const code = (value: unknown): string => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
const anchor = (heading: string): string => `#${heading.toLowerCase().replace(/[^a-z0-9]/g, '')}`;

function refusals(schema: OpenApiSchema): string[] {
  const rules = (schema['x-kubernetes-validations'] ?? []) as { message: string }[];
  return rules.map(({ message }) => message);
}

function typeName(schema: OpenApiSchema): string {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema['x-kubernetes-int-or-string']) return 'integer or string';
  if (schema.items) return `list of ${typeName(schema.items)}`;
  if (schema.additionalProperties) return `map of ${typeName(schema.additionalProperties)}`;
  return refusals(schema).some((message) => message.includes('a duration')) ? 'duration' : (schema.type ?? 'any');
}

function defaultText(schema: OpenApiSchema, required: boolean): string {
  if (schema.default === undefined) return required ? 'required' : '';
  return typeof schema.default === 'object' ? '' : code(schema.default);
}

/** One table for an object, followed by the tables of the objects inside it. */
function sections(heading: string, schema: OpenApiSchema, headings: Headings): string[] {
  const nested: string[] = [];
  const rows = Object.entries(schema.properties ?? {}).map(([name, field]) => {
    const inner = field.items ?? field;
    let type = typeName(field);
    if (inner.properties) {
      const shape = JSON.stringify(inner.properties);
      const target = headings.get(shape) ?? `${heading}.${name}`;
      if (!headings.has(shape)) nested.push(...sections(target, inner, headings.set(shape, target)));
      type = `[${type}](${anchor(target)})`;
    }
    const required = schema.required?.includes(name) ?? false;
    const cells = [code(name), type, defaultText(field, required), field.description ?? ''];
    return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  });
  const isKind = !heading.includes('.');
  return [
    `${isKind ? '##' : '###'} ${heading}`,
    ...(schema.description ? [schema.description] : []),
    ['| Field | Type | Default | Meaning |', '| --- | --- | --- | --- |', ...rows].join('\n'),
    ...refusals(schema).map((message) => `Rule: ${message}.`),
    ...nested,
  ];
}

export function referenceFile(): string {
  const headings: Headings = new Map();
  const parts = [
    INTRODUCTION,
    ...sections('Function', openApiSchema(functionSchema), headings),
    ...sections('Release', openApiSchema(releaseSchema), headings),
    ...sections('Invocation', openApiSchema(invocationSchema), headings),
  ];
  return `${parts.join('\n\n')}\n`;
}
