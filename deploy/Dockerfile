# The operator's image. From the repository's root:  docker build -f deploy/Dockerfile -t IMAGE .

# Debian with Node 24: Temporal's worker needs glibc.
ARG NODE_IMAGE=node:24-bookworm-slim
# Each of these holds its program in /ko-app.
ARG CRANE_IMAGE=gcr.io/go-containerregistry/crane:v0.21.6
ARG KRANE_IMAGE=gcr.io/go-containerregistry/krane:v0.21.6
ARG COSIGN_IMAGE=ghcr.io/sigstore/cosign/cosign:v3.0.4
# This one holds it at the top.
ARG SYFT_IMAGE=anchore/syft:v1.44.0

FROM ${CRANE_IMAGE} AS crane
FROM ${KRANE_IMAGE} AS krane
FROM ${COSIGN_IMAGE} AS cosign
FROM ${SYFT_IMAGE} AS syft

FROM ${NODE_IMAGE} AS build
USER 0
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE}
USER 0
# A base image that already has these needs no package mirror.
RUN if ! { command -v git && command -v ssh && command -v prlimit && test -s /etc/ssl/certs/ca-certificates.crt; }; then \
      apt-get update \
      && apt-get install --yes --no-install-recommends ca-certificates git openssh-client util-linux \
      && rm -rf /var/lib/apt/lists/*; \
    fi
# ssh refuses to run for a user with no passwd entry.
RUN getent passwd 65532 || echo 'funcflow:x:65532:65532::/tmp:/usr/sbin/nologin' >> /etc/passwd
COPY --from=crane /ko-app/crane /usr/local/bin/crane
COPY --from=krane /ko-app/krane /usr/local/bin/krane
COPY --from=cosign /ko-app/cosign /usr/local/bin/cosign
COPY --from=syft /syft /usr/local/bin/syft
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json ./
COPY --from=build /app/dist dist
ENV NODE_ENV=production HOME=/tmp
USER 65532:65532
EXPOSE 8080 8081 9464
ENTRYPOINT ["node", "/app/dist/operator.js"]
