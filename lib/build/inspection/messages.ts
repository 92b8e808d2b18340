// What passes between the operator's main thread and one that inspects a project.
import type { SourceFile } from '../../source/source.ts';
import { isTerminal, problemOf, terminal, transient, type Problem } from '../../support/errors.ts';
import type { Project, Wishes } from '../project.ts';

/** A Project without its functions. */
export interface Inspection extends Omit<Project, 'source' | 'includes' | 'ships'> {
  excluded: Set<string>;
  unshipped: Set<string>;
}

/** What the thread may ask of the repository. */
export interface Questions {
  entries(folder: string): Promise<Map<string, SourceFile>>;
  paths(folder: string): Promise<string[]>;
  read(path: string): Promise<Uint8Array>;
  source(folder: string): Promise<{ tree: string; files: Map<string, SourceFile> }>;
  readSource(folder: string, path: string): Promise<Uint8Array>;
}

export type Outcome<T = unknown> = { value: T } | { failure: Problem & { isTerminal: boolean } };

export type ToThread = { inspect: { path?: string; wishes: Wishes } } | { id: number; answer: Outcome };
export type FromThread = { id: number; question: keyof Questions; args: string[] } | { result: Outcome<Inspection> };

export function outcomeOf<T>(work: Promise<T>): Promise<Outcome<T>> {
  return work.then(
    (value) => ({ value }),
    (error: unknown) => ({ failure: { ...problemOf(error, 'Unavailable'), isTerminal: isTerminal(error) } }),
  );
}

export function valueOf<T>(outcome: Outcome<T>): T {
  if ('value' in outcome) return outcome.value;
  const { reason, message } = outcome.failure;
  throw (outcome.failure.isTerminal ? terminal : transient)(reason, message);
}
