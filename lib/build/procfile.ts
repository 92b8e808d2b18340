import type { Finding } from '../../crds/source.ts';
import type { Files } from './files.ts';

/** A Procfile's web command. As on Heroku, the last line for a process counts. */
export async function procfileCommand(files: Files): Promise<Finding | undefined> {
  const entries = ((await files.text('Procfile')) ?? '').split('\n').map((line) => line.trim());
  const command = entries
    .findLast((line) => /^web[ \t]{0,16}:/.test(line))
    ?.replace(/^[^:]*:/, '')
    .trim();
  return command ? { value: command, from: 'Procfile' } : undefined;
}
