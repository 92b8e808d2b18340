import { terminal } from '../../support/errors.ts';
import { KNATIVE_PROBES } from '../../support/probes.ts';
import { entrypointFile, type Files, type Recipe, type Runtime } from './runtime.ts';

const GENERATED_MAIN = 'funcflow-main';
// The folder is owned by the build's user in the cache image too, so later builds can add to it.
const ENVIRONMENT =
  'export CGO_ENABLED=0 GOPATH=/app/.funcflow/go GOMODCACHE=/app/.funcflow/go/mod GOCACHE=/app/.funcflow/go/build';

// The linker drops debug information, so the compiler need not make any.
const FLAGS = "-modcacherw -trimpath -buildvcs=false -gcflags=all=-dwarf=false -ldflags='-s -w'";

/** The entry point for a Knative function: a root package with `New()` or `Handle`. */
function entryPoint(module: string, code: string): Pick<Recipe, 'generated' | 'probes' | 'format'> {
  const signature = /^func (\([^)]*\) *)?Handle\(([^)]*)\)/m.exec(code);
  const instanced = /^func New\(\)/m.test(code);
  const format = signature?.[2]?.includes('ResponseWriter') ? 'http' : 'cloudevent';
  const glue = [
    'package main',
    `import function ${JSON.stringify(module)}`,
    instanced
      ? 'func load() (any, any) { instance := function.New(); return instance, instance.Handle }'
      : 'func load() (any, any) { return nil, function.Handle }',
  ];
  const generated = {
    [`${GENERATED_MAIN}/main.go`]: entrypointFile('main.go'),
    [`${GENERATED_MAIN}/adapter.go`]: entrypointFile(`${format}.go`),
    [`${GENERATED_MAIN}/load.go`]: glue.join('\n\n'),
  };
  return { generated, probes: KNATIVE_PROBES, format };
}

async function recipe(files: Files): Promise<Recipe> {
  const module = /^module\s+"?([^\s"]+)/m.exec((await files.text('go.mod')) ?? '')?.[1];
  if (!module)
    throw terminal('InvalidSource', 'a Go function needs a go.mod with a module line; run go mod init and commit');
  const rootFiles = files.paths.filter((path) => /^[^/]+(?<!_test)\.go$/.test(path)).slice(0, 200);
  const texts: string[] = [];
  for (const path of rootFiles) texts.push((await files.bytes(path)).toString());
  const code = texts.filter((text) => !/^\/\/go:build (ignore|tools)/m.test(text)).join('\n');
  const commands = new Set(files.paths.flatMap((path) => /^cmd(\/[^/]+)?(?=\/main\.go$)/.exec(path)?.[0] ?? []));

  const isServer = /^\uFEFF?package main\b/m.test(code);
  const isFunction = !isServer && /^func (\([^)]*\) *)?Handle\(/m.test(code);
  const main = isServer ? '.' : isFunction ? GENERATED_MAIN : commands.size === 1 && [...commands][0];
  if (!main) {
    throw terminal(
      'NoEntryPoint',
      'there is no one thing to run; give the root package New() or Handle, or make it package main, or keep one folder in cmd/',
    );
  }
  // A function's go.mod need not list what only the entry point imports.
  const modules = files.has('vendor/modules.txt') ? '' : '-mod=mod';
  const start = isFunction ? entryPoint(module, code) : { generated: {} };
  return {
    ...start,
    base: 'static',
    generated: { ...start.generated, '.funcflow/main': `./${main}` },
    entrypoint: '/app/function',
    compile: {
      builder: 'go',
      cache: {
        manifests: { paths: ['go.mod', 'go.sum'].filter((path) => files.has(path)), generated: start.generated },
        outlivesManifests: true,
        after:
          'rm -rf .funcflow/go/mod/cache/vcs; pack cache / --no-recursion app app/.funcflow --recursion app/.funcflow/go',
      },
      script: [
        ENVIRONMENT,
        'mkdir -p /work/image/app',
        `go build ${modules} ${FLAGS} -o /work/image/app/function "$(cat .funcflow/main)"`,
        // Templates and other files that the program opens at run time stay beside it.
        `tar -c --exclude='*.go' --exclude=./.funcflow --exclude=./vendor --exclude=./function --exclude=./${GENERATED_MAIN} . | tar -x -C /work/image/app`,
        'pack app /work/image app',
      ].join('\n'),
    },
  };
}

export const go: Runtime = { detect: (files) => files.has('go.mod'), recipe };
