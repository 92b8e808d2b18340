import type { z } from 'zod';
import type { functionSchema } from '../../../crds/function.ts';
import { API_VERSION } from '../../../lib/kube/kinds.ts';

export interface ImportOptions {
  namespace?: string;
  git?: string;
  revision?: string;
  path?: string;
}

export interface Input {
  name: string;
  bytes: Uint8Array;
  /** What a stack.yml's `environment_file` is relative to. */
  folder: string;
  /** What a stack.yml's `${VAR}` is read from. */
  environment: NodeJS.ProcessEnv;
}

export type Spec = z.input<typeof functionSchema>['spec'];

export interface FunctionManifest {
  apiVersion: string;
  kind: 'Function';
  metadata: { name: string; namespace?: string };
  spec: Spec;
}

export interface Imported {
  functions: FunctionManifest[];
  /** What was changed or could not be carried over. */
  notes: string[];
}

/** Bends a name into one that a Service can have. */
export function functionName(wanted: string): string {
  const plain = wanted.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return (/^[a-z]/.test(plain) ? plain : `fn-${plain.replace(/^-/, '')}`).slice(0, 63).replace(/-$/, '');
}

/** Notes a name that it had to change. */
export function functionManifest(
  wanted: string,
  namespace: string | undefined,
  spec: Spec,
  notes: string[],
): FunctionManifest {
  const name = functionName(wanted);
  if (name !== wanted) notes.push(`${wanted} is renamed to ${name}, because a Function's name must suit a Service`);
  return { apiVersion: API_VERSION, kind: 'Function', metadata: { name, ...(namespace && { namespace }) }, spec };
}
