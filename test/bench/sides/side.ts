import { pushed } from '../observe.ts';
import type { Stages } from '../results.ts';

/** A commit that is on the git server. */
export interface Change {
  url: string;
  commit: string;
  /** What its function answers. */
  version: string;
  kind: 'first' | 'source' | 'dependencies' | 'untimed';
}

export interface Timing {
  milliseconds: number;
  stages?: Stages;
}

/** Another way from a commit to an image. It keeps its caches from one change to the next. */
export interface Peer {
  name: string;
  /** Gets the commit's tag, at the end of `build` or shortly before. */
  repository: string;
  build(change: Change): Promise<void>;
}

/** Times a peer until its image is in the registry, or to the end of `next`, which does not wait for it to exit. */
export async function timePeer(peer: Peer, change: Change, next?: (image: string) => Promise<void>): Promise<Timing> {
  const failure = new AbortController();
  const start = performance.now();
  const building = peer.build(change).catch((error) => failure.abort(error));
  await pushed(peer.repository, change.commit, () => failure.signal.throwIfAborted());
  await next?.(`${peer.repository}:${change.commit}`);
  const milliseconds = performance.now() - start;
  await building;
  failure.signal.throwIfAborted();
  return { milliseconds };
}
