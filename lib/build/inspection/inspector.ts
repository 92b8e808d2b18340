import { setTimeout as sleep } from 'node:timers/promises';
import { select } from '../../source/selection.ts';
import { joinPaths, type Snapshot } from '../../source/snapshot.ts';
import type { Source, SourceFile } from '../../source/source.ts';
import { FairSlots } from '../../support/fair-slots.ts';
import { Lanes } from '../../support/lanes.ts';
import { Folder } from '../files.ts';
import type { Project, Wishes } from '../project.ts';
import type { Questions } from './messages.ts';
import { InspectionThread } from './thread.ts';

const THREADS = 4;
/** After a slow project its namespace waits some times as long, so that it cannot keep a core busy. */
const REST = { afterMilliseconds: 2500, times: 4 };
/** How long the last thread stays, since a new one takes longer to start than a small build to end. */
const IDLE_MILLISECONDS = 10 * 60_000;

/** A file of a git source also holds its remote, with the credential. */
function plain(files: Map<string, SourceFile>): Map<string, SourceFile> {
  return new Map(
    files.entries().map(([path, { id, size, isLink, executable }]) => [path, { id, size, isLink, executable }]),
  );
}

function listingOnce(snapshot: Snapshot): Snapshot {
  const sources = new Map<string, Promise<Source>>();
  return {
    ...snapshot,
    source(folder) {
      const source = sources.get(folder) ?? snapshot.source(folder);
      sources.set(folder, source);
      return source;
    },
  };
}

function questionsFor(snapshot: Snapshot): Questions {
  return {
    entries: async (folder) => plain(await snapshot.entries(folder)),
    paths: (folder) => snapshot.paths(folder),
    read: (path) => snapshot.read(path),
    source: (folder) => snapshot.source(folder).then(({ tree, files }) => ({ tree, files: plain(files) })),
    readSource: async (folder, path) => (await snapshot.source(folder)).read(path),
  };
}

/** Parses tenants' files off the main thread. A namespace has one thread at a time, so it can hold up only itself. */
export class Inspector {
  readonly #turns = new Lanes(1);
  readonly #slots = new FairSlots(THREADS);
  readonly #rests = new Map<string, Promise<unknown>>();
  #idle?: { thread: InspectionThread; timer: NodeJS.Timeout };

  /** Has a thread start while the files are being fetched. */
  prepare(): void {
    if (!this.#idle) this.#keep(new InspectionThread());
  }

  /** `onWait` is told when the namespace's earlier projects hold this one up, and when they no longer do. */
  async inspect(
    namespace: string,
    whole: Snapshot,
    path: string | undefined,
    wishes: Wishes,
    onWait?: (waits: boolean) => void,
  ): Promise<Project> {
    const snapshot = listingOnce(whole);
    // This fetches the commit and its submodules, for which no thread need wait.
    await snapshot.source(joinPaths(path ?? ''));
    const notice = setTimeout(() => onWait?.(true), 1000);
    const { excluded, unshipped, recipe, ...found } = await this.#turns.run(namespace, async () => {
      await this.#rests.get(namespace);
      return this.#slots.run(namespace, new AbortController().signal, async () => {
        clearTimeout(notice);
        onWait?.(false);
        const thread = this.#take();
        return thread.inspect(questionsFor(snapshot), path, wishes).finally(() => {
          this.#rest(namespace, thread.workedMilliseconds);
          this.#keep(thread);
        });
      });
    });
    const workspace = recipe.workspace && { ...recipe.workspace, root: new Folder(snapshot, found.selection.root) };
    return {
      ...found,
      recipe: { ...recipe, workspace },
      source: await select(snapshot, found.selection),
      includes: (file) => !excluded.has(file),
      ships: (file) => !unshipped.has(file),
    };
  }

  #rest(namespace: string, worked: number): void {
    if (worked > REST.afterMilliseconds)
      this.#rests.set(
        namespace,
        sleep(REST.times * worked).then(() => this.#rests.delete(namespace)),
      );
  }

  #take(): InspectionThread {
    const { thread, timer } = this.#idle ?? {};
    clearTimeout(timer);
    this.#idle = undefined;
    return thread && !thread.hasEnded ? thread : new InspectionThread();
  }

  /** Of two idle threads, the one that has just worked has the warmer code. */
  #keep(thread: InspectionThread): void {
    if (thread.hasEnded) return;
    if (this.#idle) this.#take().end();
    this.#idle = { thread, timer: setTimeout(() => this.#take().end(), IDLE_MILLISECONDS).unref() };
  }
}
