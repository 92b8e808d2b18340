import { posix } from 'node:path';
import type { Source } from '../source/source.ts';
import { hashOf } from '../support/hash.ts';

export interface ProjectFiles {
  source: Source;
  /** Files added to the source. */
  generated: Record<string, string>;
  /** Whether a file takes part in the build. */
  includes(path: string): boolean;
  /** Whether it is in the image too. */
  ships(path: string): boolean;
}

/** The source and what its runtime adds, each file with a text that changes whenever it does. */
export function fileVersions(project: ProjectFiles, which: 'includes' | 'ships'): Map<string, string> {
  const files = [...project.source.files];
  // These can change the line ends of any file.
  const attributes = files.filter(([path]) => posix.basename(path) === '.gitattributes').map(([, { id }]) => id);
  const common = attributes.length > 0 ? hashOf(attributes) : '';
  return new Map([
    ...files
      .filter(([path]) => project[which](path))
      .map(([path, { id, isLink, executable }]) => [path, `${id} ${isLink} ${executable} ${common}`] as const),
    ...Object.entries(project.generated).map(([path, text]) => [path, hashOf(text)] as const),
  ]);
}
