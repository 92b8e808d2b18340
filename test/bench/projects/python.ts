import { CA_MOUNT, CA_SECRET, defaultBases, INSTALLING, type Project } from './project.ts';

/** FastAPI, uvicorn, SQLAlchemy and httpx, with all that they need but idna. */
const PINNED = [
  'annotated-doc==0.0.7',
  'annotated-types==0.9.0',
  'anyio==4.17.0',
  'certifi==2026.10.19.post1',
  'click==8.5.1',
  'fastapi==0.170.12',
  'h11==0.16.0',
  'httpcore==1.0.9',
  'httpx==0.29.0',
  'opentelemetry-api==1.46.2',
  'pydantic==2.14.4',
  'pydantic-core==2.50.5',
  'sqlalchemy==2.1.11',
  'starlette==1.11.2',
  'typing-extensions==4.16.0',
  'typing-inspection==0.4.5',
  'uvicorn==0.59.0',
];

export const python: Project = {
  title: 'Python',
  bases: defaultBases('python'),
  // Every package has a wheel, so the slim image does. A folder of their own keeps uv from compiling pip too.
  dockerfile: ({ run, uv }) => `FROM ${run}
WORKDIR /app
ENV PYTHONPATH=/packages
ENTRYPOINT ["python3", "main.py"]
COPY requirements.txt ./
RUN --mount=type=cache,target=/root/.cache/uv --mount=from=${uv},target=/tools ${CA_MOUNT} \\
  echo ${INSTALLING} && SSL_CERT_FILE=${CA_SECRET} /tools/app/uv pip install --no-python-downloads \\
  --compile-bytecode --link-mode=copy --target=/packages -r requirements.txt
COPY . .
`,
  dependencies: async (change) => ({
    'requirements.txt': [...PINNED, `idna==3.${22 - change}`, ''].join('\n'),
    Procfile: 'web: python3 main.py\n',
  }),
  source: (version) => ({
    'main.py': `import httpx
import sqlalchemy
import uvicorn
from fastapi import FastAPI

app = FastAPI()


@app.get("/")
def answer():
    return ["${version}", httpx.__version__, sqlalchemy.__version__]


uvicorn.run(app, host="0.0.0.0", port=8080)
`,
  }),
  needsUv: true,
  serving: { hasFloor: true },
};
