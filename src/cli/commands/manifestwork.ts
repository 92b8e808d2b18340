import { parseAllDocuments } from 'yaml';
import { firstLine } from '../../../lib/support/text.ts';
import { inputName, readInput } from '../input.ts';
import { wrap, type Workload, type WorkOptions } from '../manifest-work.ts';
import type { OutputOptions } from '../options.ts';
import { printData } from '../output.ts';

export async function manifestWork(options: WorkOptions & OutputOptions & { file: string[] }): Promise<void> {
  const manifests: Workload[] = [];
  for (const file of options.file) manifests.push(...readManifests(inputName(file), await readInput(file)));
  const { work, warnings } = wrap(manifests, options);
  for (const warning of warnings) console.error(`warning: ${warning}`);
  await printData(work, options.output);
}

/** Reads YAML 1.1 or JSON as kubectl does, so that wrapping a file does not change what it means. */
export function readManifests(file: string, bytes: Uint8Array): Workload[] {
  const documents = parseAllDocuments(new TextDecoder().decode(bytes), {
    version: '1.1',
    customTags: (tags) =>
      tags.filter((tag) => typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || tag.format === 'TIME')),
  });
  return documents.flatMap((document, index) => {
    if (document.errors[0]) throw new Error(`${file}: ${firstLine(document.errors[0].message).replace(/:$/, '')}`);
    const value = document.toJS() as (Partial<Workload> & { items?: Partial<Workload>[] }) | null;
    if (value === null) return [];
    return (value.kind === 'List' ? (value.items ?? []) : [value]).map((item) => {
      if ([item.apiVersion, item.kind, item.metadata?.name].every((field) => typeof field === 'string'))
        return item as Workload;
      throw new Error(
        `${file}: document ${index + 1} needs apiVersion, kind and metadata.name, each as text; add them`,
      );
    });
  });
}
