// The images that a Dockerfile builds on.
import { setTimeout as sleep } from 'node:timers/promises';
import type { EnvVar } from '../../crds/fields.ts';
import { baseRecord } from '../registry/bases.ts';
import type { Keychain } from '../registry/keychain.ts';
import type { Registry } from '../registry/registry.ts';
import type { Project } from './project.ts';
import type { Froms } from './runtimes/docker/instructions.ts';

/** The operator may have no way to a registry that builds can reach. */
const LOOKUP_MILLISECONDS = 3000;

/** `undefined` if a variable in a name is not known. */
export function imagesNamed({ images, defaults }: Froms, env: EnvVar[]): string[] | undefined {
  function expand(written: string, plain?: string, braced?: string): string {
    const name = plain ?? braced ?? '';
    if (!Object.hasOwn(defaults, name)) return written;
    const given = env.find((variable) => variable.name === name);
    return (given ? given.value : defaults[name]) ?? written;
  }
  const names = images.map((image) => image.replace(/\$(?:(\w+)|\{(\w+)\})/g, expand));
  return names.some((name) => name.includes('$')) ? undefined : names;
}

/** `undefined` unless the operator can read them all. It is buildah that says what is wrong with one. */
export async function pinFromImages(
  registry: Registry,
  { project: { recipe }, keychain, architecture }: { project: Project; keychain: Keychain; architecture: string },
  env: EnvVar[],
  isRebuild: boolean,
): Promise<{ pins: string[]; bases: string[]; haveTriggers: boolean } | undefined> {
  const images = recipe.froms && imagesNamed(recipe.froms, env);
  if (!images) return undefined;
  const lookups = images.map(async (image) => {
    const pinned = await registry.pinBase(keychain, image, architecture, isRebuild);
    return { pinned, base: baseRecord(image, pinned), config: await registry.config(keychain, pinned, architecture) };
  });
  const found = await Promise.race([
    Promise.all(lookups).catch(() => undefined),
    sleep(LOOKUP_MILLISECONDS, undefined, { ref: false }),
  ]);
  const [last] =
    (recipe.froms && imagesNamed({ ...recipe.froms, images: [recipe.detected.version?.value ?? ''] }, env)) ?? [];
  const isLast = (base: string): boolean => base === found?.[images.indexOf(last ?? '')]?.base;
  return (
    found && {
      pins: found.map(({ pinned }) => pinned),
      bases: found.map(({ base }) => base).sort((a, b) => Number(isLast(b)) - Number(isLast(a))),
      haveTriggers: found.some(({ config }) => config.OnBuild?.length),
    }
  );
}
