import { runtimeCalled, runtimeName, type Finding, type RuntimeName } from '../../../crds/source.ts';
import { terminal } from '../../support/errors.ts';
import { procfileCommand } from '../procfile.ts';
import { dockerfile } from './dockerfile.ts';
import { go } from './go/index.ts';
import { java } from './java/index.ts';
import { node, typescript } from './node/index.ts';
import { firstServer, MAIN_FILES } from './node/main-file.ts';
import { python } from './python/index.ts';
import type { Context, Runtime } from './runtime.ts';
import { rust } from './rust/index.ts';
import { staticSite } from './static/index.ts';

/** In the order of detection. A Dockerfile is the author's own word, and many projects keep a package.json for tools. */
const runtimes: Record<RuntimeName, Runtime> = {
  dockerfile,
  go,
  java,
  rust,
  python,
  typescript,
  node,
  static: staticSite,
};

/** Languages that only a Dockerfile builds. Their projects often hold a package.json or an index.html too. */
const FOREIGN =
  /^(Gemfile|composer\.json|index\.php|mix\.exs|deno\.jsonc?|build\.sbt|project\.clj|Package\.swift|[^/]*\.(cs|fs)proj)$/;

const NODE_PROGRAM = /^(\w+=\S* +)*(exec +)?(node|npm|npx|pnpm|yarn|bun)\b/;
const PYTHON_SERVER = /^([^/]+\/){0,2}(main|app|server|manage|[aw]sgi|function\/__init__)\.py$/;

/** Whether a package.json beside another language's files is the server, and not the front end's tools. */
async function isNodeServer({ files }: Context, other: RuntimeName): Promise<boolean> {
  const procfile = await procfileCommand(files);
  if (procfile) return NODE_PROGRAM.test(procfile.value);
  if (other !== 'python') return false;
  const inPython = files.paths.filter((path) => PYTHON_SERVER.test(path));
  if (inPython.length === 0) return true;
  return inPython.every((path) => path.includes('/')) && Boolean(await firstServer(files, MAIN_FILES));
}

/** A page's own script is often called index.js or app.js. */
async function isPageScript({ files }: Context, file: string): Promise<boolean> {
  if (file === 'server.js' || !MAIN_FILES.includes(file) || !files.has('index.html')) return false;
  return !/\b(listen|serve)\s{0,8}\(|\bexports\b/.test((await files.text(file)) ?? '');
}

async function detectRuntime(context: Context): Promise<Finding & { value: RuntimeName }> {
  const { files } = context;
  const found = Object.entries(runtimes).flatMap(([value, runtime]) => {
    const from = runtime.detect(files);
    return from ? [{ value: value as RuntimeName, from }] : [];
  });
  const [first] = found;
  const asNode = found.find(({ value }) => value === 'typescript' || value === 'node');
  if (first && first !== asNode && first.value !== 'static')
    return asNode && first.value !== 'dockerfile' && (await isNodeServer(context, first.value)) ? asNode : first;

  const foreign = files.paths.find((path) => FOREIGN.test(path));
  const isPage = first && (await isPageScript(context, first.from));
  const runsNode =
    NODE_PROGRAM.test((await procfileCommand(files))?.value ?? '') || (!isPage && files.first(...MAIN_FILES));
  if (first && (!foreign || runsNode)) return isPage && !runsNode ? { value: 'static', from: 'index.html' } : first;
  throw unknownRuntime(
    foreign
      ? `${foreign} belongs to a language that is not built in; add a Dockerfile, or set build.runtime`
      : 'the folder has no package.json, index.js, pyproject.toml, requirements.txt, go.mod, pom.xml, build.gradle, Cargo.toml, index.html or Dockerfile; add one, or check source.git.path',
  );
}

function unknownRuntime(cause: string): Error {
  return terminal('UnknownRuntime', `${cause}. The runtimes are ${runtimeName.options.join(', ')}`);
}

async function findRuntime(
  context: Context,
  inFuncYaml: string | undefined,
): Promise<Finding & { value: RuntimeName }> {
  const { build, files } = context;
  if (build.dockerfile && (build.runtime ?? 'dockerfile') !== 'dockerfile')
    throw terminal('NotHonoured', `build.dockerfile is set, but build.runtime is ${build.runtime}; remove one`);
  if (build.dockerfile) return { value: 'dockerfile', from: 'build.dockerfile' };
  if (build.runtime) return { value: build.runtime, from: 'build.runtime' };
  if (!inFuncYaml) return detectRuntime(context);
  const named = runtimeCalled(inFuncYaml);
  // A Java or Rust function that has a Dockerfile was given one to be built with it.
  const prefersDockerfile = files.has('Dockerfile') && (!named || named === 'java' || named === 'rust');
  if (prefersDockerfile) return { value: 'dockerfile', from: 'Dockerfile' };
  if (named) return { value: named, from: 'func.yaml' };
  throw unknownRuntime(`func.yaml names the runtime "${inFuncYaml}", which is not built in; add a Dockerfile`);
}

/** The spec decides, then func.yaml, then the files. */
export async function chooseRuntime(
  context: Context,
  inFuncYaml: string | undefined,
): Promise<{ runtime: Runtime; finding: Finding }> {
  const finding = await findRuntime(context, inFuncYaml);
  return { runtime: runtimes[finding.value], finding };
}
