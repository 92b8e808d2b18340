import { KNATIVE_PROBES } from '../../../support/probes.ts';
import { entrypointFile, type Recipe } from '../runtime.ts';
import type { GoFile } from './go-file.ts';

/** Inside the function's folder, so that it may import whatever the function may. */
export const ENTRY_POINT = 'funcflow-main';

export interface EntryPoint extends Pick<Recipe, 'probes' | 'format'> {
  /** Relative to the function's folder. */
  files: Record<string, string>;
}

/** The entry point for a Knative function: a package with `Handle`, or with `New()` for something that has it. */
export function entryPoint(importPath: string, all: GoFile[]): EntryPoint | undefined {
  const files = all.filter(({ ignored, name }) => !ignored && name !== 'main');
  const hasNew = files.some((file) => file.hasNew);
  // A router has a Handle too, which takes a pattern.
  const handles = files.flatMap(({ handle }) => (handle && !/\bstring\b/.test(handle.parameters) ? [handle] : []));
  const handle = handles.find(({ isMethod }) => isMethod && hasNew) ?? handles.find(({ isMethod }) => !isMethod);
  if (!handle) return undefined;
  const format = handle.parameters.includes('ResponseWriter') ? 'http' : 'cloudevent';
  const body = handle.isMethod
    ? 'instance := function.New(); return instance, instance.Handle'
    : 'return nil, function.Handle';
  const load = [
    'package main',
    `import function ${JSON.stringify(importPath)}`,
    `func load() (interface{}, interface{}) { ${body} }`,
  ];
  return {
    format,
    probes: KNATIVE_PROBES,
    files: {
      [`${ENTRY_POINT}/main.go`]: entrypointFile('main.go'),
      [`${ENTRY_POINT}/adapter.go`]: entrypointFile(`${format}.go`),
      [`${ENTRY_POINT}/load.go`]: load.join('\n\n'),
    },
  };
}
