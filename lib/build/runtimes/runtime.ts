import { readFileSync } from 'node:fs';
import type { PodSettings } from '../../../crds/deploy.ts';
import type { Format } from '../../../crds/request.ts';
import type { BaseKind } from '../../support/settings.ts';

/** A read-only view of a function's files. */
export interface Files {
  paths: string[];
  has(path: string): boolean;
  text(path: string): Promise<string | undefined>;
  bytes(path: string): Promise<Buffer>;
}

/** The files that decide a cached step: some of the source's, and some made from them. */
export interface Manifests {
  paths: string[];
  generated: Record<string, string>;
}

/**
 * How to turn a source into an image. Scripts run in the build Job, and never hold text that a user wrote.
 * They hand over a layer with `pack NAME ROOT PATH...`.
 */
export interface Recipe {
  base: BaseKind;
  /** Installs what the function needs at run time. It sees only the manifests, so its layer is cached by them. */
  dependencies?: { manifests: Manifests; script: string };
  /** Turns the whole source, in /app, into the layer `app`. Without it the source itself is that layer. */
  compile?: {
    builder?: BaseKind;
    script: string;
    /** Makes the layer `cache`, which later compiles start from. `before` and `after` run only when it is missing. */
    cache?: {
      manifests: Manifests;
      before?: string;
      after?: string;
      /** It files everything by content and none of the project's code writes to it, so an outdated one still helps. */
      outlivesManifests?: boolean;
    };
  };
  /** The Job hands over a whole image in place of layers. */
  dockerfile?: boolean;
  /** Files added to the source. */
  generated: Record<string, string>;
  /** Source files that stay out of the image. */
  omit?: RegExp;
  entrypoint?: string;
  probes?: PodSettings['probes'];
  format?: Format;
}

export interface Runtime {
  detect(files: Files): boolean;
  recipe(files: Files, format: Format | undefined): Promise<Recipe>;
}

export const START_SCRIPT = '.funcflow/start';

export function entrypointFile(name: string): string {
  return readFileSync(new URL(`./entrypoints/${name}`, import.meta.url), 'utf8');
}

export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A start script for a project's own command. A plain command replaces the shell, so that signals reach it. */
export function startScript(exports: string[], command: string): string {
  const run = /[;&|\n(]/.test(command) ? command : `exec env ${command}`;
  return [
    '#!/bin/sh',
    'cd /app',
    'export PORT="${PORT:-8080}"',
    ...exports.map((pair) => `export ${pair}`),
    run,
    '',
  ].join('\n');
}

/** A Procfile's web command. */
export async function procfileCommand(files: Files): Promise<string | undefined> {
  return /^web:[ \t]*(\S.*?)\s*$/m.exec((await files.text('Procfile')) ?? '')?.[1];
}
