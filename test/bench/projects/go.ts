import { CA_FILE, FILES } from '../pods.ts';
import { locksFromPod } from './locks.ts';
import { CA_MOUNT, CA_SECRET, defaultBases, type Project, type Texts } from './project.ts';

const CHI = '3.1 3.0 2.5 2.4 2.3 2.2 2.1 2.0 1.0 0.12 0.11 0.10 0.8 0.7 0.2 0.1'.split(' ');
const bases = defaultBases('go');

const moduleWith = (chi: string) => `module example.com/bench

go 1.26.0

require github.com/go-chi/chi/v5 v5.${chi}
`;

const source = (version: string): Texts => ({
  'main.go': `package main

import (
	"fmt"
	"log"
	"net/http"

	"github.com/go-chi/chi/v5"
)

func main() {
	router := chi.NewRouter()
	router.Get("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "${version}") })
	log.Fatal(http.ListenAndServe(":8080", router))
}
`,
});

const printSum = (chi: string) => `cp -f ${FILES}/main.go . && echo '${moduleWith(chi)}' >go.mod
SSL_CERT_FILE=${CA_FILE} go mod tidy 2>log || { cat log; exit 1; }
cat go.sum`;

export const go: Project = {
  title: 'Go',
  bases,
  // The cache mounts hold the modules, so a step that downloads them first would only add a container.
  dockerfile: ({ build, run }) => `FROM ${build} AS build
WORKDIR /app
RUN --mount=target=. --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build ${CA_MOUNT} \\
  SSL_CERT_FILE=${CA_SECRET} CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w' -o /function .

FROM ${run}
ENTRYPOINT ["/app/function"]
COPY --from=build /function /app/function
`,
  async dependencies(change, space) {
    const sums = await locksFromPod(space, bases.build, source(''), CHI.map(printSum));
    return { 'go.mod': moduleWith(CHI[change]!), 'go.sum': sums[change]! };
  },
  source,
  suitsKo: true,
  serving: { hasFloor: false },
};
