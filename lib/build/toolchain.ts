import { imageFor, type Language } from '../support/base-images.ts';
import { notHonoured } from './manifest.ts';
import type { Context } from './runtimes/runtime.ts';
import { versionRange, type Declaration, type VersionFinding } from './versions.ts';

export interface Toolchain {
  /** Its value is the images' tag, such as `22` or `3.12.4`. */
  version: VersionFinding;
  images: { build: string; run: string };
}

/** A tag such as `22` stands for the newest version that starts so. */
export function newestOf(tag: string): string {
  return [...tag.split('.'), '999', '999'].slice(0, 3).join('.');
}

/** The versions that a text names, and their shorter forms down to `parts` numbers, shortest first. */
function tagsIn(text: string, parts: number): string[] {
  return [...text.matchAll(/\d+(\.\d+){0,2}/g)].flatMap(([version]) => {
    const numbers = version.split('.');
    return numbers.map((_, index) => numbers.slice(0, index + 1).join('.')).slice(parts - 1);
  });
}

function describe(declarations: Declaration[]): string {
  return declarations.map(({ text, from }) => `${from} asks for ${text}`).join(' and ');
}

/** Chooses the first of the chart's versions that meets all declarations, else one that they name. `build.version` replaces them. */
export function chooseToolchain(
  { build: spec, images }: Pick<Context, 'build' | 'images'>,
  language: Language,
  declared: (Declaration | undefined)[],
): Toolchain {
  const { versions, build, run, fixed } = images.languages[language];
  const all = spec.version
    ? [versionRange(spec.version, 'build.version')]
    : declared.filter((one) => one !== undefined);
  const own = fixed && /:(\d+(\.\d+){0,2})[^/]*$/.exec(build.split('@')[0] ?? '')?.[1];
  if (fixed && !own)
    return { version: { value: "the image's", from: `the chart's images.${language}` }, images: { build, run } };

  const parts = versions[0]?.split('.').length ?? 1;
  const tags = own ? [own] : [...versions, ...all.flatMap(({ text }) => tagsIn(text, parts))];
  const firm = all.filter(({ isHint }) => !isHint);
  for (const asked of [all, firm, firm.filter(({ inherited }) => !inherited)]) {
    const tag = tags.find((candidate) => asked.every((one) => one.accepts(newestOf(candidate))));
    if (!tag || (asked.length === 0 && firm.length > 0)) continue;
    const from = asked.map((one) => `${one.from} (${one.text})`).join(', ');
    return {
      version: {
        value: tag,
        from: from || 'the default',
        inherited: asked.filter((one) => one.inherited).map(({ text }) => text),
      },
      images: { build: imageFor(build, tag), run: imageFor(run, tag) },
    };
  }
  throw notHonoured(
    own
      ? `${describe(firm)}, but the chart's images.${language} fixes the version at ${own}; use the chart's runtimes in its place, or set build.version`
      : `${describe(firm)}, and no version of ${language} fits; change that, or set build.version`,
  );
}

/** For a language whose packages are tied to the image that installed them: `build.baseImage` then builds too. */
export function chooseInterpreter(
  context: Pick<Context, 'build' | 'images'>,
  language: Language,
  declared: (Declaration | undefined)[],
): Toolchain {
  const { baseImage } = context.build;
  if (!baseImage) return chooseToolchain(context, language, declared);
  return { version: { value: "the image's", from: 'build.baseImage' }, images: { build: baseImage, run: baseImage } };
}
