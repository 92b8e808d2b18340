import { answer, released } from '../../support/building/index.ts';
import { pkg, serve } from '../../support/building/node.ts';
import { lockInPod, pyproject, pythonServer } from '../../support/building/python.ts';
import { eventually, expect, Repo, test } from '../../support/index.ts';

const SLOW = { timeout: 600_000 };

test.concurrent(
  'Flask that only defines app is served, from UTF-16 requirements and beside a front end',
  SLOW,
  async ({ ns }) => {
    const files = {
      'requirements.txt': Buffer.from('\ufeffflask==3.1.0\r\n', 'utf16le'),
      'app.py': `from importlib.metadata import version
from flask import Flask, request
app = Flask(__name__)
app.get("/")(lambda: " ".join([version("flask"), request.environ["SERVER_SOFTWARE"][:8], open("built.txt").read().strip()]))
`,
      ...pkg({ scripts: { build: 'echo front end >built.txt' } }),
      'tsconfig.json': '{}',
    };
    expect(await serve(ns, files)).toBe('3.1.0 gunicorn front end');
  },
);

test.concurrent(
  'in a uv workspace, the lock is honoured and a commit releases only what it affects',
  SLOW,
  async ({ ns }) => {
    const code = (name: string, text: string) => ({
      [`apps/${name}/main.py`]: pythonServer('lib', `"${text} " + lib.TEXT`),
    });
    const app = (name: string) => ({ [`apps/${name}/pyproject.toml`]: pyproject(name, ['lib']), ...code(name, name) });
    const library = (text: string) => ({
      'lib/src/lib/__init__.py': `import six\nTEXT = "${text} " + six.__version__`,
    });
    const backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"';
    const repo = await Repo.create({
      'pyproject.toml':
        '[tool.uv.workspace]\nmembers = ["apps/*", "lib"]\n[tool.uv.sources]\nlib = { workspace = true }',
      'lib/pyproject.toml': pyproject('lib', ['six>=1.15'], backend),
      ...library('one'),
      ...app('a'),
      ...app('b'),
    });
    await repo.commit({
      'uv.lock': await lockInPod(ns, repo, 'uv', 'uv lock --upgrade-package six==1.16.0', 'uv.lock'),
    });
    const releases = async () => (await ns.list('Release')).map(({ metadata }) => metadata.name).join(' ');
    const serves = (name: string, text: string) => eventually(async () => expect(await answer(ns, name)).toBe(text));
    for (const name of ['a', 'b'])
      await ns.applyFunction(name, { source: { git: { url: repo.url, path: `apps/${name}`, interval: '1s' } } });
    await Promise.all([released(ns, 'a'), released(ns, 'b')]);
    await serves('a', 'a one 1.16.0');

    await repo.commit(code('a', 'new'));
    await serves('a', 'new one 1.16.0');
    expect(await releases()).toBe('a-1 a-2 b-1');
    await repo.commit(library('two'));
    await Promise.all([serves('a', 'new two 1.16.0'), serves('b', 'b two 1.16.0')]);
    expect(await releases()).toBe('a-1 a-2 a-3 b-1 b-2');
  },
);
