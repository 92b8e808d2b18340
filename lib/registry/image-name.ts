import { terminal } from '../support/errors.ts';

export interface ImageName {
  /** With its port, in lower case. */
  host: string;
  /** The host and the path. */
  repository: string;
  tag?: string;
  digest?: string;
}

const COMPONENT = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const PATH_TAG_DIGEST = new RegExp(
  `^(${COMPONENT}(?:/${COMPONENT})*)(?::(\\w[\\w.-]{0,127}))?(?:@(sha256:[a-f0-9]{64}))?$`,
);
const HOST = /^[a-z0-9][a-z0-9.-]*(:\d+)?$/;

/** One spelling for each registry, so that a rule about a host cannot be dodged by another. */
export function normalHost(host: string): string {
  const name = host
    .toLowerCase()
    .replace(/\.?(:(443|80))?$/, '')
    .replace(/\.:/, ':');
  return ['index.docker.io', 'registry-1.docker.io'].includes(name) ? 'docker.io' : name;
}

/** Reads an image name by Docker's rules: the first part is a host only if it looks like one. */
export function parseImageName(name: string): ImageName {
  const [first = '', ...rest] = name.split('/');
  const hasHost = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const written = hasHost ? first.toLowerCase() : 'docker.io';
  const host = normalHost(written) === 'docker.io' ? 'docker.io' : written;
  const [, path, tag, digest] = PATH_TAG_DIGEST.exec(hasHost ? rest.join('/') : name) ?? [];
  if (!path || !HOST.test(host)) {
    throw terminal(
      'InvalidImageName',
      `"${name}" is not an image name; write it as registry.example.com/team/app:1, with a lower-case path`,
    );
  }
  const official = host === 'docker.io' && !path.includes('/');
  return { host, repository: `${host}/${official ? 'library/' : ''}${path}`, tag, digest };
}

/** The parts of a repository's path below a prefix such as `registry.example.com/functions`, if it is below it. */
export function pathBelow(prefix: string, repository: string): string[] | undefined {
  const split = (name: string): string[] =>
    name.split('/').map((part, index) => (index === 0 ? normalHost(part) : part));
  const [outer, inner] = [split(prefix), split(repository)];
  return outer.every((part, index) => part === inner[index]) ? inner.slice(outer.length) : undefined;
}
