import { isWithin, joinPaths } from '../../source/snapshot.ts';
import { terminal } from '../../support/errors.ts';
import type { Files, Folder } from '../files.ts';
import { notHonoured } from '../manifest.ts';
import { lines, shellWords } from '../shell.ts';
import { takenFrom } from './docker/context.ts';
import { readInstructions } from './docker/instructions.ts';
import { CA_FILE, trusting } from './docker/trust.ts';
import { IMAGE_LAYOUT, type Context, type Recipe, type Runtime } from './runtime.ts';

const JOB_FOLDER = 'dockerfile';
const FILES = `/work/job/${JOB_FOLDER}`;

/** Its arguments are buildah's flags for the cache and the build arguments. */
const SCRIPT = `export BUILDAH_ISOLATION=chroot
# An image's history keeps build arguments, so Secrets arrive as files. Older buildah cannot mount a --secret here.
if [ -n "$SECRET_VARIABLES" ]; then
  mkdir -p /work/secrets
  for name in $SECRET_VARIABLES; do printenv "$name" | head -c -1 >"/work/secrets/$name"; done
  set -- --volume=/work/secrets:/run/secrets "$@"
fi
file=${FILES}/Dockerfile
if [ -e /work/ca.crt ]; then
  file=${FILES}/Dockerfile.trusting
  cp /work/ca.crt ${CA_FILE}
fi
[ ! -e ${FILES}/ignore ] || set -- --ignorefile=${FILES}/ignore "$@"
buildah build --pull-always --layers --format docker --timestamp 0 --tag function --file $file "$@" /app
buildah push --quiet function oci:${IMAGE_LAYOUT}:function`;

function detect(files: Files): string | undefined {
  return files.first('Containerfile', 'Dockerfile');
}

function refuseUnhonoured({ version, command }: Context['build']): void {
  if (version)
    throw notHonoured('build.version has no effect on a Dockerfile; name the version in FROM, and remove the field');
  if (command)
    throw notHonoured('build.command has no effect on a Dockerfile; make it a RUN step, and remove the field');
}

/** The Dockerfile, by its path from the repository's root. */
async function findDockerfile(
  { files, folder, build }: Context,
  repository: Folder,
): Promise<{ path: string; text: string }> {
  const given = build.dockerfile?.path;
  const name = detect(files);
  const path = given ? joinPaths(given) : folder.pathOf(name ?? 'Dockerfile');
  const text = given ? await repository.text(path) : name && (await files.text(name));
  if (text !== undefined) return { path, text };
  throw terminal(
    'NoEntryPoint',
    given
      ? `build.dockerfile.path is "${given}", but that is no file, or is a link; give its path from the repository's root`
      : 'there is no Dockerfile; add one, check source.git.path, or set build.dockerfile.path',
  );
}

/** A Dockerfile's own ignore file wins over the context's. */
async function ignoreFileOf(repository: Folder, dockerfile: string, context: Folder): Promise<string | undefined> {
  const own = ['containerignore', 'dockerignore'].map((ending) => `${dockerfile}.${ending}`);
  for (const path of [...own, context.pathOf('.containerignore'), context.pathOf('.dockerignore')]) {
    const text = await repository.text(path);
    if (text !== undefined) return text;
  }
  return undefined;
}

async function contentsOf(context: Folder): Promise<string[]> {
  const paths = await context.paths();
  if (paths.length > 0) return paths;
  throw terminal(
    'PathNotFound',
    `build.dockerfile.context is "${context.path}", but that is no folder; give its path from the repository's root`,
  );
}

async function recipe(given: Context): Promise<Recipe> {
  const { files, folder, build, images } = given;
  refuseUnhonoured(build);
  const repository = folder.upwards().at(-1) ?? folder;
  const context = build.dockerfile?.context ? repository.folder(build.dockerfile.context) : folder;
  const { path, text } = await findDockerfile(given, repository);
  const ignore = await ignoreFileOf(repository, path, context);
  const { sources, base, start, ending, froms, firstRuns = [] } = readInstructions(text);

  const isSelfContained = context.path === folder.path && isWithin(folder.path, path);
  const taken = isSelfContained ? undefined : await takenFrom(context, await contentsOf(context), sources, ignore);
  const emptied = taken?.emptied.map((one) => `/app/${one}`) ?? [];
  return {
    detected: {
      version: base ? { value: base, from: path } : undefined,
      manager: { value: 'buildah', from: path },
      build: {
        value: `buildah build --file ${shellWords([path, context.path || '.'])}`,
        from: build.dockerfile ? 'build.dockerfile' : path,
      },
      start: { value: start ?? "the base image's", from: path },
    },
    images: { build: images.buildah, run: images.buildah },
    workspace: taken && {
      root: context,
      from: path,
      folders: taken.folders,
      files: taken.files,
      toolFiles: [],
      // The function's own folder need not be in the context.
      facts: [text, ignore, emptied, await files.text('func.yaml')],
    },
    jobFiles: {
      [`${JOB_FOLDER}/Dockerfile`]: text,
      [`${JOB_FOLDER}/Dockerfile.trusting`]: trusting(text, firstRuns),
      ...(ignore !== undefined && { [`${JOB_FOLDER}/ignore`]: ignore }),
    },
    build: { script: lines(emptied.length > 0 && `mkdir -p ${shellWords(emptied)}`, SCRIPT), output: 'image' },
    ending,
    froms,
  };
}

export const dockerfile: Runtime = { detect, recipe };
