import { IMAGES } from '../../../src/sandbox/images/names.ts';
import { CA_FILE, FILES, hasSucceeded, logOf, removePod, scriptPod, storeFiles } from '../pods.ts';
import type { Workspace } from '../workspace.ts';
import { cachedLock, INSTALLING, type Project, type Texts } from './project.ts';

const source = (version: string): Texts => ({
  'main.go': `package main

import (
	"fmt"
	"log"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
)

func main() {
	router := chi.NewRouter()
	router.Get("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "${version}", uuid.New()) })
	log.Fatal(http.ListenAndServe(":8080", router))
}
`,
});

/** In a pod, because the host need not have Go. */
async function makeGoSum(space: Workspace, module: string): Promise<string> {
  const name = 'go-sum';
  const script = `cp ${FILES}/go.mod ${FILES}/main.go .
SSL_CERT_FILE=${CA_FILE} go mod tidy 2>log || { cat log; exit 1; }
cat go.sum`;
  await storeFiles(space, name, { 'go.mod': module, ...source('') });
  await space.ns.apply(scriptPod(name, IMAGES.go, script));
  await space.until(() => hasSucceeded(space, name));
  const sum = await logOf(space, name);
  await removePod(space, name);
  return sum;
}

export const go: Project = {
  title: 'Go',
  dockerfile: `FROM ${IMAGES.go} AS build
WORKDIR /app
COPY go.mod go.sum ./
RUN echo ${INSTALLING} && SSL_CERT_FILE=${CA_FILE} go mod download
COPY . .
RUN GOCACHE=/tmp/go go build -trimpath -buildvcs=false -ldflags='-s -w' -o /function . && rm -rf /tmp/go

FROM ${IMAGES.static}
ENTRYPOINT ["/app/function"]
COPY --from=build /function /app/function
`,
  async dependencies(change, space) {
    const module = `module example.com/bench

go 1.24

require (
	github.com/go-chi/chi/v5 v5.2.1
	github.com/google/uuid v1.${6 - change}.0
)
`;
    return { 'go.mod': module, 'go.sum': await cachedLock(module, () => makeGoSum(space, module)) };
  },
  source,
};
