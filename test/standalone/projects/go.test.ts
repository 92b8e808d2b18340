import { answer, released, stalled } from '../../support/building/index.ts';
import { expect, Repo, test, type Files, type Namespace } from '../../support/index.ts';

const mod = (...lines: string[]) => ({ 'go.mod': ['module example.test/shop', ...lines].join('\n') });

/** A program that answers with the values of some Go expressions. */
function server(values: string, ...imports: string[]): string {
  const all = [...new Set(['fmt', 'net/http', 'os', ...imports])].map((path) => `import "${path}"`);
  return `package main
${all.join('\n')}
func must(value interface{}, err error) interface{} { if err != nil { return err }; return value }
func main() {
	http.ListenAndServe(":"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "%s", []interface{}{${values}}) }))
}`;
}

async function serve(ns: Namespace, files: Files, path?: string, build: object = {}): Promise<string> {
  const { url } = await Repo.create(files);
  await ns.applyFunction('app', { source: { git: { url, path } }, build });
  await released(ns, 'app');
  return answer(ns, 'app');
}

test("go.work in the folder, the toolchain that it names, and a Procfile's arguments", async ({ ns }) => {
  const files = {
    ...mod('go 1.24'),
    'go.work': 'go 1.24\r\ntoolchain go1.25.3\r\nuse (\r\n\t.\r\n\t./checks\r\n)\r\n',
    'checks/go.mod': 'module example.test/shop/checks',
    'cmd/api/main.go': server('runtime.Version(), os.Args[1:]', 'runtime'),
    'cmd/worker/main.go': 'package main\nfunc main() {}',
    Procfile: 'web: bin/api serve --log=json',
  };
  expect(await serve(ns, files)).toBe('[go1.25.3 [serve --log=json]]');
});

test("a go line newer than the image's fetches its toolchain", async ({ ns }) => {
  const files = { ...mod('go 1.26.8'), 'main.go': server('runtime.Version()', 'runtime') };
  expect(await serve(ns, files)).toMatch(/^\[go1\.26\.([89]|\d\d)\]$/);
});

test("a folder in a module, with cgo in a replaced one and a file at the module's root", async ({ ns }) => {
  const files = {
    ...mod('go 1.24', 'require example.test/native v0.0.0', 'replace example.test/native => ./native'),
    'native/go.mod': 'module example.test/native',
    'native/stub.go': '//go:build !cgo\npackage native\nconst Word = "stub"',
    'native/native.go': 'package native\n// #include "c/word.h"\nimport "C"\nvar Word = C.GoString(C.word())',
    'native/c/word.h': 'static const char *word() { return "C"; }',
    'internal/word/word.go': 'package word\nimport "example.test/native"\nvar Word = native.Word',
    'internal/other/other.go': 'broken',
    'views/page.txt': 'page',
    'cmd/orders/main.go': server('word.Word, must(os.ReadFile("views/page.txt"))', 'example.test/shop/internal/word'),
  };
  expect(await serve(ns, files, 'cmd/orders')).toBe('[C page]');
});

test('a front end, and a Procfile that needs a shell', async ({ ns }) => {
  const values =
    'os.Args[1], must(os.ReadFile("built.txt")), must(os.ReadFile(os.Getenv("SSL_CERT_FILE"))).([]byte)[:10]';
  const files = {
    'main.go': server(values),
    'package.json': JSON.stringify({ scripts: { build: `node -e "fs.writeFileSync('built.txt', 'built')"` } }),
    ...mod('go 1.24'),
    Procfile: 'web: echo starting && shop port-$PORT',
  };
  expect(await serve(ns, files)).toBe('[port-8080 built -----BEGIN]');
});

test('build.command builds the program, here with a vendored module', async ({ ns }) => {
  const files = {
    ...mod('go 1.24', 'require example.test/word v1.0.0'),
    'vendor/modules.txt': '# example.test/word v1.0.0\n## explicit; go 1.24\nexample.test/word\n',
    'vendor/example.test/word/word.go': 'package word\nvar Word = "unset"',
    'main.go': server('word.Word', 'example.test/word'),
  };
  const command = "go build -tags other -ldflags '-X example.test/word.Word=set' -o function";
  expect(await serve(ns, files, undefined, { command })).toBe('[set]');
});

test('a file with no go.mod builds', async ({ ns }) => {
  expect(await serve(ns, { 'main.go': server('"alone"') })).toBe('[alone]');
});

test('a CloudEvents function on Go 1.14 builds without the SDK in its go.mod', async ({ ns }) => {
  const handle = 'package function\nimport "context"\nfunc Handle(context.Context) error { return nil }';
  await ns.applyFunction('app', { source: { inline: { ...mod('go 1.14'), 'handle.go': handle } } });
  await released(ns, 'app');
  expect(await answer(ns, 'app', '/health/readiness')).toBe('OK\n');
});

const UUID = {
  ...mod('go 1.24', 'require github.com/google/uuid v1.6.0'),
  'main.go': server('uuid.New()', 'github.com/google/uuid'),
};

test.for([
  [
    'a wrong checksum',
    { 'go.sum': `github.com/google/uuid v1.6.0/go.mod h1:${'A'.repeat(43)}=\n` },
    {},
    /checksum mismatch/,
  ],
  ['a missing checksum', { 'go.sum': '' }, {}, /missing go.sum entry/],
  ['a command that leaves no program', {}, { command: 'true' }, /build.command left no program at function/],
] as const)('%s stalls', async ([, files, build, message], { ns }) => {
  await ns.applyFunction('app', { source: { inline: { ...UUID, ...files } }, build });
  expect((await stalled(ns, 'app')).message).toMatch(message);
});
