// A base image is recorded as NAME:TAG@DIGEST. One that was named by its digest has no tag, and never moves.
import { parseImageName } from './image-name.ts';

export function baseRecord(name: string, pinned: string): string {
  const { repository, tag = 'latest', digest } = parseImageName(name);
  return `${repository}${digest ? '' : `:${tag}`}@${parseImageName(pinned).digest}`;
}

/** The name by which to ask whether it has moved. */
export function followedName(base: string): string | undefined {
  const { repository, tag } = parseImageName(base);
  return tag && `${repository}:${tag}`;
}
