import { parse } from 'smol-toml';
import { z } from 'zod';
import { messageOf, terminal } from '../support/errors.ts';
import { cut, firstLine } from '../support/text.ts';

/** Parses and checks a project's file, with an error that names it. */
export function readManifest<T>(name: string, schema: z.ZodType<T>, parseText: () => unknown): T {
  try {
    return schema.parse(parseText());
  } catch (error) {
    const cause =
      error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, ' ') : firstLine(messageOf(error));
    throw terminal('InvalidSource', `${name} is not valid (${cut(cause, 300)}); fix it and commit`);
  }
}

export function readToml<T>(name: string, text: string, schema: z.ZodType<T>): T {
  return readManifest(name, schema, () => parse(text));
}

/** For what a project declares and Funcflow cannot do. The message names it, and the way out. */
export function notHonoured(message: string): Error {
  return terminal('NotHonoured', message);
}
