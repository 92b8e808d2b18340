import { z } from 'zod';
import { functionSchema } from '../../crds/function.ts';
import { invocationSchema } from '../../crds/invocation.ts';
import { releaseSchema } from '../../crds/release.ts';
import { GROUP, kinds, type Kind } from '../../lib/kube/kinds.ts';

export interface OpenApiSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  required?: string[];
  properties?: Record<string, OpenApiSchema>;
  items?: OpenApiSchema;
  additionalProperties?: OpenApiSchema;
  [keyword: string]: unknown;
}

/** Bends one node of JSON Schema into the structural subset that Kubernetes accepts. */
function makeStructural(node: OpenApiSchema): void {
  delete node.propertyNames;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
  if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
  if (node.anyOf) {
    delete node.anyOf;
    node['x-kubernetes-int-or-string'] = true;
  }
  if (node.additionalProperties && Object.keys(node.additionalProperties).length === 0) {
    delete node.additionalProperties;
    node['x-kubernetes-preserve-unknown-fields'] = true;
  }
  const children = [...Object.values(node.properties ?? {}), node.items, node.additionalProperties];
  for (const child of children) if (child) makeStructural(child);
}

export function openApiSchema(schema: z.ZodType): OpenApiSchema {
  const json = JSON.stringify(z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input' }));
  const root = JSON.parse(json) as OpenApiSchema;
  makeStructural(root);
  return root;
}

function definition(
  kind: Kind,
  shortName: string,
  schema: z.ZodType,
  columns: object[],
  subresources?: object,
): object {
  const openAPIV3Schema = openApiSchema(schema);
  openAPIV3Schema.properties = {
    apiVersion: { type: 'string' },
    kind: { type: 'string' },
    metadata: { type: 'object' },
    ...openAPIV3Schema.properties,
  };
  const { plural } = kind;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: {
        kind: kind.kind,
        plural,
        singular: kind.kind.toLowerCase(),
        shortNames: [shortName],
        categories: ['funcflow'],
      },
      versions: [
        {
          name: kind.apiVersion.split('/')[1],
          served: true,
          storage: true,
          subresources,
          additionalPrinterColumns: [...columns, column('Age', '.metadata.creationTimestamp', 'date')],
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

function column(name: string, jsonPath: string, type = 'string', priority?: number): object {
  return { name, type, jsonPath, ...(priority && { priority }) };
}

/** The CustomResourceDefinitions, by plural name. */
export function definitions(): Record<string, object> {
  return {
    functions: definition(
      kinds.function,
      'fn',
      functionSchema,
      [
        column('Ready', '.status.conditions[?(@.type=="Ready")].status'),
        column('Phase', '.status.phase'),
        column('Commit', '.status.shortCommit'),
        column('URL', '.status.url'),
        column('Image', '.status.image', 'string', 1),
        column('Message', '.status.message', 'string', 1),
      ],
      {
        status: {},
        scale: {
          specReplicasPath: '.spec.deploy.replicas',
          statusReplicasPath: '.status.replicas',
          labelSelectorPath: '.status.selector',
        },
      },
    ),
    // Only the operator writes a Release, so its status needs no subresource, and one write can set all of it.
    releases: definition(kinds.release, 'rel', releaseSchema, [
      column('Function', '.spec.function'),
      column('Number', '.spec.number', 'integer'),
      column('Trigger', '.spec.trigger'),
      column('Phase', '.status.phase'),
      column('Step', '.status.step'),
      column('Commit', '.status.commit'),
      column('Image', '.status.image', 'string', 1),
      column('Reason', '.status.reason', 'string', 1),
    ]),
    invocations: definition(
      kinds.invocation,
      'inv',
      invocationSchema,
      [
        column('Function', '.spec.function'),
        column('Phase', '.status.phase'),
        column('Status', '.status.statusCode', 'integer'),
        column('Attempts', '.status.attempts', 'integer'),
        column('Message', '.status.message', 'string', 1),
      ],
      { status: {} },
    ),
  };
}
