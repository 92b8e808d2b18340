// What the tests of Node projects share.
import { Repo, type Files, type Namespace } from '../index.ts';
import { answer, released } from './index.ts';

/** The hash of ms 2.0.0, which is older than what its range would install. */
export const OLD_MS = 'sha512-Tpp60P6IUJDTuOq/5Z8cdskzJujfwqfOTkrwIwj7IRISpnkJnT6SyJ4PCPnGMoFjC9ddhal5KVIYtAt97ix05A==';
export const MS_VERSION = "require('ms/package.json').version";

export const pkg = (fields: object, folder = '') => ({ [`${folder}package.json`]: JSON.stringify(fields) });

/** Releases these files as the Function `app`, and gives its answer. */
export async function serve(ns: Namespace, files: Files, spec: object = {}, path?: string): Promise<string> {
  const { url } = await Repo.create(files);
  await ns.applyFunction('app', { source: { git: { url, path } }, ...spec });
  await released(ns, 'app');
  return answer(ns, 'app');
}
