import { answer, released, stalled } from '../../support/building/index.ts';
import { serve } from '../../support/building/node.ts';
import { lockInPod, pyproject, pythonServer } from '../../support/building/python.ts';
import { expect, Repo, test } from '../../support/index.ts';

const SIX = { 'main.py': pythonServer('six', 'six.__version__') };
const poetry = (range: string) =>
  `[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.12"\nsix = "${range}"`;
const pipfile = (range: string) => `[packages]\nsix = "${range}"`;

// Each lock is made for an old version, and kept when the range is widened.
test.for([
  [
    'poetry',
    'pyproject.toml',
    poetry,
    'poetry.lock',
    'poetry lock && sed -i s/==1.16.0/\\>=1/ pyproject.toml && poetry lock',
  ],
  ['pipenv', 'Pipfile', pipfile, 'Pipfile.lock', 'pipenv lock'],
  [
    'pdm',
    'pyproject.toml',
    (range: string) => pyproject('app', [`six${range}`]),
    'pdm.lock',
    "pip install -q 'hishel<2' && pdm lock",
  ],
] as const)(
  '%s installs its lock, and refuses one that is out of date',
  async ([tool, manifest, text, lock, command], { ns }) => {
    const repo = await Repo.create({ ...SIX, [manifest]: text('==1.16.0') });
    const locked = await lockInPod(ns, repo, tool, command, lock);
    await repo.commit({ [lock]: locked, [manifest]: text(tool === 'poetry' ? '>=1' : '==1.16.0') });
    await ns.applyFunction('app', { source: { git: { url: repo.url, interval: '1s' } } });
    expect((await released(ns, 'app')).status.detected.manager).toEqual({ value: tool, from: lock });
    expect(await answer(ns, 'app')).toBe('1.16.0');

    await repo.commit({ [manifest]: text('==1.17.0') });
    expect((await stalled(ns, 'app', 2)).message).toMatch(/lock/i);
  },
);

test('FastAPI that only defines app is served by uvicorn, on the declared Python', async ({ ns }) => {
  const files = {
    '.python-version': '3.12',
    'pyproject.toml': pyproject('app', ['fastapi']),
    'app/__init__.py': '',
    'app/main.py':
      'import sys\nfrom fastapi import FastAPI\napp = FastAPI()\napp.get("/")(lambda: sys.version_info[1])',
  };
  expect(await serve(ns, files)).toBe('12');
  expect((await ns.call('app')).headers.server).toBe('uvicorn');
});

const settings = (more: string) => `SECRET_KEY = "x"
ALLOWED_HOSTS = ["*"]
ROOT_URLCONF = "shop.urls"
INSTALLED_APPS = ["django.contrib.staticfiles"]
STATIC_URL = "/static/"
STATICFILES_DIRS = ["assets"]
${more}`;
const SETUP = 'import os\nos.environ["DJANGO_SETTINGS_MODULE"] = "shop.settings"\n';

test.for([
  [
    'WhiteNoise',
    'STATIC_ROOT = "collected"\nMIDDLEWARE = ["whitenoise.middleware.WhiteNoiseMiddleware"]',
    'whitenoise',
  ],
  ['only STATIC_ROOT', 'STATIC_ROOT = "collected"', ''],
  ['no settings for them', '', ''],
])('Django with %s serves its static files', async ([, more, requirement], { ns }) => {
  const page = await serve(ns, {
    'requirements.txt': `django==5.2.*\n${requirement}`,
    'manage.py': `${SETUP}from django.core.management import execute_from_command_line\nexecute_from_command_line()`,
    'shop/__init__.py': '',
    'shop/settings.py': settings(more),
    'shop/urls.py':
      'from django.http import HttpResponse\nfrom django.urls import path\nurlpatterns = [path("", lambda _: HttpResponse("shop"))]',
    'shop/wsgi.py': `${SETUP}from django.core.wsgi import get_wsgi_application\napplication = get_wsgi_application()`,
    'assets/site.css': 'body {}',
  });
  expect([page, await answer(ns, 'app', '/static/site.css')]).toEqual(['shop', 'body {}']);
});

test('a git dependency builds on the full image, and the function knows its user', async ({ ns }) => {
  const library = await Repo.create({ 'pyproject.toml': pyproject('tiny', []), 'tiny.py': 'TEXT = "from git"' });
  const files = {
    'requirements.txt': `tiny @ git+${library.url}`,
    'main.py': pythonServer('getpass, shutil, tiny', 'f"{tiny.TEXT} {getpass.getuser()} {shutil.which(\'git\')}"'),
  };
  expect(await serve(ns, files)).toBe('from git app None');
});
