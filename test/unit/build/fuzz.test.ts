// FUZZ_SECONDS and FUZZ_SEED make it longer, or another.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fingerprintOf } from '../../../lib/build/fingerprint.ts';
import { isTerminal } from '../../../lib/support/errors.ts';
import { projectOf } from './support.ts';

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 4);
const COMMON = {
  'func.yaml':
    'specVersion: 0.36.0\nrun:\n  envs:\n    - {name: A, value: "{{ secret:a:b }}"}\ndeploy:\n  options: {scale: {min: 1, max: 3}}\n',
  '.funcignore': 'docs/\n*.md\n!README.md\n',
  '.gitattributes': '*.bin filter=lfs\n',
  '.tool-versions': 'nodejs 22\npython 3.12\n',
};
const PROJECTS: Record<string, string>[] = [
  {
    'package.json':
      '{"name":"a","main":"index.js","engines":{"node":">=20"},"packageManager":"pnpm@9.0.0","workspaces":["libs/*"],"scripts":{"build":"tsc","start":"node dist/a.js"},"dependencies":{"b":"workspace:*"}}',
    'libs/b/package.json': '{"name":"b","version":"1.0.0"}',
    'pnpm-workspace.yaml': 'packages:\n  - libs/*\n',
    'tsconfig.json': '{"extends":"./base.json","compilerOptions":{"outDir":"dist"}}',
    Procfile: 'web: node dist/a.js\n',
  },
  {
    'pyproject.toml':
      '[project]\nname = "a"\nrequires-python = ">=3.11"\ndependencies = ["flask"]\n[project.scripts]\nweb = "a:main"\n[tool.uv.workspace]\nmembers = ["libs/*"]\n',
    'requirements.txt': 'flask==3.0.0\n-r more.txt\n-e ./libs/b\n',
    'app.py': 'from flask import Flask\napp = Flask(__name__)\n',
    'mise.toml': '[tools]\npython = "3.12"\n',
  },
  {
    'go.mod': 'module example.test/a\n\ngo 1.22\n\nrequire example.test/b v1.0.0\nreplace example.test/b => ./b\n',
    'go.work': 'go 1.22\nuse (\n  .\n  ./b\n)\n',
    'b/go.mod': 'module example.test/b\n',
    'main.go': 'package main\n\nimport (\n  "fmt"\n)\n\n//go:embed a.txt\nfunc main() { fmt.Println() }\n',
  },
  {
    'pom.xml':
      '<project><artifactId>a</artifactId><packaging>jar</packaging><properties><java.version>17</java.version></properties><modules><module>b</module></modules></project>',
    'b/pom.xml': '<project><parent><artifactId>a</artifactId></parent><artifactId>b</artifactId></project>',
  },
  {
    'build.gradle':
      "plugins { id 'application' }\njava { toolchain { languageVersion = JavaLanguageVersion.of(21) } }\n",
    'settings.gradle': "include 'b'\n",
    'gradle.properties': 'a=b\n',
  },
  {
    'Cargo.toml':
      '[package]\nname = "a"\nrust-version = "1.80"\n[[bin]]\nname = "a"\n[dependencies]\nb = { path = "b" }\n[workspace]\nmembers = ["b"]\n',
    'b/Cargo.toml': '[package]\nname = "b"\n',
    'src/main.rs': 'fn main() {}\n',
    'rust-toolchain.toml': '[toolchain]\nchannel = "1.90"\n',
  },
  {
    Dockerfile:
      'ARG BASE=node:24\nFROM ${BASE} AS a\nCOPY ["a", "b/"]\nRUN --mount=type=bind,source=a,target=/a make\nFROM a\nCOPY --chown=1 . .\nCMD ["a"]\n',
    '.dockerignore': '**/*.md\n!a\n',
  },
];
const PIECES = [
  ...'{}[]()"\'`\\$*?!#:=,./<>&|%@-\n\0 ',
  'null',
  '[]',
  '{}',
  '../',
  '__proto__',
  'constructor',
  '\ud800',
  '1e999',
];

const edit = fc.record({
  file: fc.nat(),
  at: fc.nat(),
  removes: fc.nat(12),
  piece: fc.constantFrom(...PIECES),
  times: fc.constantFrom(0, 1, 1, 1, 1, 2, 3000),
});

test('a damaged project is built, or refused with a terminal error', { timeout: SECONDS * 1000 + 60_000 }, async () => {
  const noLocks = { graph: async () => undefined } as never;
  let [built, refused] = [0, 0];
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...PROJECTS),
      fc.array(edit, { minLength: 1, maxLength: 3 }),
      async (project, edits) => {
        const texts: Record<string, string> = { ...project, ...COMMON };
        for (const { file, at, removes, piece, times } of edits) {
          const [name, text] = Object.entries(texts)[file % Object.keys(texts).length];
          const place = at % (text.length + 1);
          texts[name] = text.slice(0, place) + piece.repeat(times) + text.slice(place + removes);
        }
        try {
          await fingerprintOf(await projectOf(texts), noLocks);
          built++;
        } catch (error) {
          if (!isTerminal(error)) throw error;
          refused++;
        }
      },
    ),
    {
      seed: Number(process.env.FUZZ_SEED ?? 1),
      numRuns: 1e9,
      plugins: [fc.interruptAfterTimeLimit(SECONDS * 1000)],
      unbiased: true,
      endOnFailure: true,
    },
  );
  expect(Math.min(built, refused)).toBeGreaterThan(10);
});
