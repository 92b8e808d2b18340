import { IMAGES } from '../../../src/sandbox/images/names.ts';
import { CA_FILE } from '../pods.ts';
import { INSTALLING, type Project } from './project.ts';

const PINNED = [
  'blinker==1.9.0',
  'click==8.1.8',
  'flask==3.1.0',
  'itsdangerous==2.2.0',
  'jinja2==3.1.6',
  'markupsafe==3.0.2',
  'waitress==3.0.2',
  'werkzeug==3.1.3',
];

export const python: Project = {
  title: 'Python',
  dockerfile: `FROM ${IMAGES.python}
COPY requirements.txt /app/
RUN echo ${INSTALLING} && PIP_CERT=${CA_FILE} python3 -m pip install --no-cache-dir --disable-pip-version-check -r /app/requirements.txt
ENTRYPOINT ["python3", "/app/main.py"]
COPY . /app/
`,
  dependencies: async (change) => ({ 'requirements.txt': [...PINNED, `idna==3.${10 - change}`, ''].join('\n') }),
  source: (version) => ({
    'main.py': `import signal
import sys

from flask import Flask
from waitress import serve

app = Flask(__name__)
app.add_url_rule("/", "version", lambda: "${version}")
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
serve(app, port=8080)
`,
  }),
};
