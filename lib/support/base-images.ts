import { z } from 'zod';

const language = z.enum(['node', 'python', 'go', 'java', 'gradle', 'rust']);
export type Language = z.infer<typeof language>;

const template = z.string().regex(/^[^{}\s]+(:[^{}\s/]*\{version\}[^{}\s/]*)?$/, 'may have {version} only in its tag');
const versions = z.array(z.string().regex(/^\d+(\.\d+){0,2}$/)).min(1);

/** The chart's `runtimes`. */
export const runtimeImages = z.partialRecord(
  language,
  z.strictObject({ versions, build: template, run: template }).partial(),
);

export interface LanguageImages {
  /** In the order in which they are tried. A project can name one that is not listed. */
  versions: string[];
  build: string;
  run: string;
  /** True for one image that serves whatever version is asked for, or none. */
  fixed?: boolean;
}

export interface BaseImages {
  languages: Record<Language, LanguageImages>;
  static: string;
  web: string;
  buildah: string;
}

const JAVA = { versions: ['21', '25', '17', '11', '8'], run: 'eclipse-temurin:{version}-jre' };
const STATIC = 'gcr.io/distroless/static-debian12:nonroot';

/** The public images, with the chart's `runtimes` and `images` laid over them. */
export function baseImages(
  runtimes: z.infer<typeof runtimeImages> = {},
  images: Partial<Record<Language | 'static' | 'web' | 'buildah', string>> = {},
): BaseImages {
  const languages: BaseImages['languages'] = {
    node: { versions: ['24', '22', '20', '18'], build: 'node:{version}-bookworm', run: 'node:{version}-bookworm-slim' },
    python: {
      versions: ['3.13', '3.14', '3.12', '3.11', '3.10', '3.9'],
      build: 'python:{version}',
      run: 'python:{version}-slim',
    },
    go: { versions: ['1.26'], build: 'golang:{version}', run: images.static ?? STATIC },
    java: { ...JAVA, build: 'maven:3-eclipse-temurin-{version}' },
    gradle: { ...JAVA, build: 'gradle:jdk{version}' },
    rust: { versions: ['1'], build: 'rust:{version}-bookworm', run: 'debian:bookworm-slim' },
  };
  for (const name of language.options) {
    const only = images[name];
    const fixed = only && { build: only, fixed: true, ...(name !== 'go' && { run: only }) };
    languages[name] = { ...languages[name], ...runtimes[name], ...fixed };
  }
  return {
    languages,
    static: images.static ?? STATIC,
    web: images.web ?? 'nginxinc/nginx-unprivileged:stable',
    buildah: images.buildah ?? 'quay.io/buildah/stable',
  };
}

export function imageFor(pattern: string, version: string): string {
  return pattern.replace('{version}', version);
}

/** An image of each repository that bases come from. */
export function allBaseImages({ languages, ...others }: BaseImages): string[] {
  const patterns = Object.values(languages).flatMap(({ build, run }) => [build, run]);
  return [...patterns.map((pattern) => imageFor(pattern, '1')), ...Object.values(others)];
}
