// A thread that parses one project at a time. It reads the files through the main thread, and sees no credential.
import { parentPort } from 'node:worker_threads';
import type { Snapshot } from '../../source/snapshot.ts';
import { inspect, type Wishes } from '../project.ts';
import { outcomeOf, valueOf } from './messages.ts';
import type { FromThread, Inspection, Outcome, Questions, ToThread } from './messages.ts';

const waiting = new Map<number, (answer: Outcome) => void>();
let asked = 0;

function send(message: FromThread): void {
  parentPort?.postMessage(message);
}

async function ask<Name extends keyof Questions>(
  question: Name,
  ...args: Parameters<Questions[Name]>
): Promise<Awaited<ReturnType<Questions[Name]>>> {
  const answer = new Promise<Outcome>((resolve) => waiting.set(++asked, resolve));
  send({ id: asked, question, args });
  return valueOf(await answer) as Awaited<ReturnType<Questions[Name]>>;
}

function remoteSnapshot(): Snapshot {
  const listings = new Map<string, ReturnType<Snapshot['entries']>>();
  return {
    entries(folder) {
      const listing = listings.get(folder) ?? ask('entries', folder);
      listings.set(folder, listing);
      return listing;
    },
    paths: (folder) => ask('paths', folder),
    read: async (path) => Buffer.from(await ask('read', path)),
    source: async (folder) => ({
      ...(await ask('source', folder)),
      read: async (path) => Buffer.from(await ask('readSource', folder, path)),
      walk: () => Promise.reject(new Error('an inspection reads files one by one')),
    }),
  };
}

async function inspectionOf(path: string | undefined, wishes: Wishes): Promise<Inspection> {
  const project = await inspect(remoteSnapshot(), path, wishes);
  const { source, selection, folder, funcYaml, recipe, detected, generated, template } = project;
  const paths = [...source.files.keys()];
  return {
    ...{ selection, folder, funcYaml, recipe, detected, generated, template },
    excluded: new Set(paths.filter((one) => !project.includes(one))),
    unshipped: new Set(paths.filter((one) => !project.ships(one))),
  };
}

parentPort?.on('message', (message: ToThread) => {
  if ('inspect' in message)
    return void outcomeOf(inspectionOf(message.inspect.path, message.inspect.wishes)).then((result) =>
      send({ result }),
    );
  waiting.get(message.id)?.(message.answer);
  waiting.delete(message.id);
});
