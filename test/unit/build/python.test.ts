import { describe, expect, test } from 'vitest';
import { fingerprint, projectOf, shippedFiles, type Texts } from './support.ts';

const FLASK = 'from flask import Flask\napp = Flask(__name__)\n';
const FASTAPI = 'from fastapi import FastAPI\napi = FastAPI()\n';
const project = (more = '', name = 'app') => `[project]\nname = "${name}"\nversion = "1"\n${more}\n`;
const detected = async (texts: Texts) => (await projectOf({ 'main.py': '', ...texts })).detected;

describe('the manager', () => {
  test.each([
    ['uv', 'uv.lock', { 'uv.lock': '', 'pyproject.toml': project(), 'requirements.txt': 'flask' }],
    ['poetry', 'poetry.lock', { 'poetry.lock': '', 'pyproject.toml': '[tool.poetry]\npackage-mode = false' }],
    ['poetry', 'poetry.lock', { 'poetry.lock': '', 'uv.lock': '', 'pyproject.toml': '[tool.poetry]' }],
    ['poetry', 'pyproject.toml', { 'pyproject.toml': '[tool.poetry.dependencies]\nflask = "^3"' }],
    ['pdm', 'pdm.lock', { 'pdm.lock': '', 'pyproject.toml': project() }],
    ['pipenv', 'Pipfile.lock', { 'Pipfile.lock': '{}', Pipfile: '' }],
    ['pip', 'requirements.txt', { 'requirements.txt': 'flask', 'environment.yml': '' }],
    ['pip', 'pyproject.toml', { 'pyproject.toml': project('dependencies = ["flask"]') }],
  ])('is %s, by %s', async (value, from, texts) => expect((await detected(texts)).manager).toEqual({ value, from }));

  test.each([
    [{ 'environment.yml': 'dependencies: [flask]' }, /environment\.yml declares conda packages/],
    [{ 'uv.lock': '', 'Pipfile.lock': '' }, /both uv\.lock and Pipfile\.lock/],
  ])('is refused for %j', (texts, message) => expect(detected(texts)).rejects.toThrow(message));

  test('gets a requirements file as it is, with those that it includes', async () => {
    const utf16 = Buffer.from('\ufeff-r more/base.txt\r\n', 'utf16le');
    const { recipe } = await projectOf({ 'main.py': '', 'requirements.txt': utf16, 'more/base.txt': '-c ../pins.txt' });
    expect(recipe.install?.manifests).toEqual({
      paths: ['requirements.txt', 'more/base.txt', 'pins.txt'],
      generated: {},
    });
  });

  test('sees the source only when a requirement names a path, which is then shipped', async () => {
    const texts = { 'app/main.py': '', 'app/requirements.txt': '-e ../lib', 'lib/setup.py': '', 'other/x': '' };
    const found = await projectOf(texts, { path: 'app' });
    expect(found.recipe.install).toBeUndefined();
    expect(shippedFiles(found)).toEqual(['app/main.py', 'app/requirements.txt', 'lib/setup.py']);
  });
});

const WHEELS = '[[package]]\nurl = "a-1-cp311-cp311-manylinux.whl"\nurl = "a-1-cp312-cp312-manylinux.whl"';

test.each([
  ['3.13', {}],
  ['3.12', { '.python-version': '3.12\r\n' }],
  ['3.11.4', { 'runtime.txt': 'python-3.11.4' }],
  ['3.12', { '.tool-versions': 'nodejs 22\npython 3.12' }],
  ['3.12', { 'pyproject.toml': project('requires-python = ">=3.10,<3.13"') }],
  ['3.12', { 'pyproject.toml': project('requires-python = "==3.12"') }],
  ['3.14', { 'pyproject.toml': project('requires-python = "~=3.14"') }],
  ['3.11', { 'pyproject.toml': '[tool.poetry.dependencies]\npython = "~3.11"' }],
  ['3.10', { Pipfile: '[requires]\npython_version = "3.10"' }],
  ['3.12', { 'pyproject.toml': project('requires-python = ">=3.10"'), 'uv.lock': WHEELS }],
  ['3.13', { 'pyproject.toml': project('requires-python = ">=3.13"'), 'uv.lock': WHEELS }],
])('Python is %s for %j', async (version, texts) => expect((await detected(texts)).version?.value).toBe(version));

const DJANGO = { 'manage.py': 'import django', 'shop/wsgi.py': '', 'shop/asgi.py': '' };
const OWN_SERVER = `${FASTAPI}if __name__ == "__main__":\n  prepare()\n  uvicorn.run(api, host="0.0.0.0", port=8080)`;

test.each([
  [/^gunicorn .* app:app$/, { 'app.py': `${FLASK}if __name__ == '__main__':\n    app.run(debug=True)` }],
  [
    /^gunicorn .* 'shop:create_app\(\)'$/,
    { 'requirements.txt': '', 'shop/__init__.py': 'from flask import Flask\ndef create_app():' },
  ],
  [/^uvicorn app.main:api$/, { 'requirements.txt': '', 'app/__init__.py': '', 'app/main.py': FASTAPI }],
  [/^uvicorn web:api$/, { 'main.py': 'print("Hello")', 'web.py': FASTAPI }],
  [/^python3 main.py$/, { 'main.py': OWN_SERVER }],
  [/^python3 app.py$/, { 'app.py': `${FLASK}app.run(host="0.0.0.0", port=8080)` }],
  [/^gunicorn .* shop.wsgi:application$/, DJANGO],
  [/^uvicorn shop.asgi:application$/, { ...DJANGO, 'shop/settings.py': 'ASGI_APPLICATION = "shop.asgi.application"' }],
  [/^gunicorn app:app$/, { 'app.py': FLASK, Procfile: 'web: poetry run gunicorn app:app' }],
])('the command matches %s', async (command, texts) => {
  expect((await projectOf(texts)).detected.start?.value).toMatch(command);
});

test('in a uv workspace, a function is released by its own files, its libraries and its locked packages', async () => {
  const entry = (name: string, source: string, version: string, needs: string[] = []) =>
    `[[package]]\nname = "${name}"\nversion = "${version}"\nsource = { ${source} }\ndependencies = [${needs.map((one) => `{ name = "${one}" }`)}]\n`;
  const lock = (six: string, idna: string) =>
    [
      entry('a', 'virtual = "apps/a"', '1', ['lib']),
      entry('b', 'virtual = "apps/b"', '1', ['idna']),
      entry('lib', 'editable = "lib"', '1', ['six']),
      entry('six', 'registry = "index"', six),
      entry('idna', 'registry = "index"', idna),
    ].join('');
  const texts = {
    'pyproject.toml': '[tool.uv.workspace]\nmembers = ["apps/*", "lib"]',
    'uv.lock': lock('1', '1'),
    'apps/a/pyproject.toml': project('dependencies = ["lib"]', 'a'),
    'apps/a/main.py': '',
    'apps/b/pyproject.toml': project('dependencies = ["idna"]', 'b'),
    'lib/pyproject.toml': project('dependencies = ["six"]', 'lib'),
  };
  const releases = async (change: Texts) =>
    (await fingerprint({ ...texts, ...change }, { path: 'apps/a' })) !== (await fingerprint(texts, { path: 'apps/a' }));
  for (const change of [{ 'apps/b/main.py': '' }, { 'uv.lock': lock('1', '2') }, { 'README.md': '' }])
    expect(await releases(change), JSON.stringify(change)).toBe(false);
  for (const change of [{ 'lib/lib.py': '' }, { 'uv.lock': lock('2', '1') }, { '.python-version': '3.12' }])
    expect(await releases(change), JSON.stringify(change)).toBe(true);
});
