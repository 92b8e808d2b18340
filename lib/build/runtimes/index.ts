import type { RuntimeName } from '../../../crds/source.ts';
import { dockerfile } from './dockerfile.ts';
import { go } from './go.ts';
import { node, typescript } from './node.ts';
import { python } from './python.ts';
import type { Files, Runtime } from './runtime.ts';

/** In the order of detection. A Dockerfile is the author's own word on how to build, so it comes first. */
export const runtimes: Record<RuntimeName, Runtime> = { dockerfile, go, typescript, node, python };

export function detectRuntime(files: Files): RuntimeName | undefined {
  return (Object.keys(runtimes) as RuntimeName[]).find((name) => runtimes[name].detect(files));
}
