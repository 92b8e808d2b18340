import { readYamlDocuments } from '../../../lib/source/yaml-documents.ts';
import { Field } from '../../../lib/source/yaml-field.ts';
import type { Imported, ImportOptions, Input } from './imported.ts';
import { fromFuncYaml } from './knative.ts';
import { fromResources, fromStack } from './openfaas-files.ts';

/** Tells the format from the content, since none of the three has a fixed file name. */
export function convert(input: Input, options: ImportOptions): Imported {
  const roots = readYamlDocuments(input.name, input.bytes).map((document) => new Field(input.name, document));
  const [first] = roots;
  if (first && !first.has('kind') && !first.has('functions') && (first.has('runtime') || first.has('specVersion'))) {
    return fromFuncYaml(input, options);
  }
  if (!first?.has('kind') && !first?.has('functions')) {
    throw new Error(
      `${input.name} is not a func.yaml (runtime), an OpenFaaS stack.yml (functions) or a resource (kind)`,
    );
  }
  if (options.git ?? options.revision ?? options.path) {
    throw new Error('--git, --revision and --path are for a func.yaml; an OpenFaaS function runs from its image');
  }
  if (first.has('functions') && roots.length > 1)
    first.fail('holds several YAML documents; import one stack at a time');
  const imported = first.has('functions') ? fromStack(input, options) : fromResources(roots, options);
  refuseRepeats(input.name, imported);
  if (imported.functions.length === 0) first.fail('holds no OpenFaaS function');
  return imported;
}

export function refuseRepeats(source: string, { functions }: Imported): void {
  const names = functions.map(({ metadata }) => [metadata.namespace, metadata.name].filter(Boolean).join('/'));
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`${source} gives two Functions the name ${repeated}; rename one`);
}
