import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { readYamlDocuments } from '../../../lib/source/yaml-documents.ts';
import { Field } from '../../../lib/source/yaml-field.ts';
import { functionManifest, type Imported, type ImportOptions, type Input } from './imported.ts';
import { openFaasSpec } from './openfaas.ts';

/** An OpenFaaS `stack.yml`. */
export function fromStack(input: Input, options: ImportOptions): Imported {
  const notes: string[] = [];
  const root = new Field(input.name, substitute(readYamlDocuments(input.name, input.bytes)[0], input, notes));
  for (const key of ['version', 'provider']) root.at(key).skip();
  const functions = root
    .at('functions')
    .entries()
    .map(([name, fn]) => {
      const spec = openFaasSpec(
        name,
        fn,
        { process: fn.at('fprocess'), fromFiles: environmentFiles(fn, input) },
        notes,
      );
      const namespace = fn.at('namespace').text();
      if (fn.at('lang').isSet || fn.at('handler').isSet) {
        notes.push(`${name}: lang and handler are not carried over; it runs the image that faas-cli builds and pushes`);
      }
      for (const key of ['lang', 'handler', 'skip_build']) fn.at(key).skip();
      return functionManifest(name, options.namespace ?? namespace, spec, notes);
    });
  return { functions, notes: [...new Set(notes), ...root.unused().map((path) => `${path} is not carried over`)] };
}

/** `openfaas.com/v1` resources, as documents or as the list that kubectl prints. */
export function fromResources(roots: Field[], options: ImportOptions): Imported {
  const notes: string[] = [];
  const resources = roots.flatMap((root) => (root.has('items') ? root.at('items').items() : [root]));
  const functions = resources.flatMap((resource) => {
    const [kind, metadata, fn] = [resource.at('kind').text(), resource.at('metadata'), resource.at('spec')];
    if (kind !== 'Function' || !resource.at('apiVersion').text()?.startsWith('openfaas.com/')) {
      notes.push(
        `${kind ?? 'A document'} ${metadata.at('name').text() ?? 'without a name'} is not an OpenFaaS Function and is left out`,
      );
      return [];
    }
    const name = fn.at('name').text() ?? metadata.at('name').requiredText();
    const spec = openFaasSpec(name, fn, { process: fn.at('handler') }, notes);
    notes.push(...fn.unused().map((path) => `${name}: ${path} is not carried over`));
    return [functionManifest(name, options.namespace ?? metadata.at('namespace').text(), spec, notes)];
  });
  return { functions, notes };
}

/** Expands `${VAR}` and `${VAR:-default}` from the caller's environment, as faas-cli does. */
function substitute(document: unknown, { environment }: Input, notes: string[]): unknown {
  const expand = (text: string) =>
    text.replace(/\$\$|\$\{(\w+)(?::?[-=]([^}]*))?\}/g, (_, name?: string, fallback?: string) => {
      if (name === undefined) return '$';
      const value = environment[name] || fallback;
      if (value === undefined) notes.push(`\${${name}} is not set and became empty; export it and import again`);
      return value ?? '';
    });
  return JSON.parse(JSON.stringify(document), (_, value: unknown) =>
    typeof value === 'string' ? expand(value) : value,
  );
}

function environmentFiles(fn: Field, { folder }: Input): Record<string, string> {
  const read = (file: string) => new Field(file, readYamlDocuments(file, readFileSync(resolve(folder, file)))[0]);
  const files = fn.at('environment_file').items();
  return Object.fromEntries(
    files.flatMap((file) => Object.entries(read(file.requiredText()).at('environment').textMap())),
  );
}
