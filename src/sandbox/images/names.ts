import { BASE_REGISTRY, REGISTRY } from '../network.ts';

const onDemand = (image: string): string => `${BASE_REGISTRY}/base/${image}`;

/** The images that the sandbox makes for itself, so that it pulls nothing from a public registry. */
export const IMAGES = {
  pause: `${REGISTRY}/base/pause:1`,
  static: `${REGISTRY}/base/static:1`,
  node: `${REGISTRY}/base/node:24-bookworm-slim`,
  temporal: `${REGISTRY}/base/temporal:1`,
  buildah: onDemand('buildah:1'),
  python: onDemand('python:3.13-slim'),
  go: onDemand('golang:1.26'),
  web: onDemand('nginx-unprivileged:stable'),
} as const;

/** The chart's `runtimes`, under the names that the public images have. */
export const RUNTIME_IMAGES = {
  node: { build: onDemand('node:{version}-bookworm'), run: onDemand('node:{version}-bookworm-slim') },
  python: { build: onDemand('python:{version}'), run: onDemand('python:{version}-slim') },
  go: { build: onDemand('golang:{version}') },
  java: { build: onDemand('maven:3-eclipse-temurin-{version}'), run: onDemand('eclipse-temurin:{version}-jre') },
  gradle: { build: onDemand('gradle:jdk{version}'), run: onDemand('eclipse-temurin:{version}-jre') },
  rust: { build: onDemand('rust:{version}-bookworm'), run: onDemand('debian:bookworm-slim') },
} as const;

export const OPERATOR_REPOSITORY = `${REGISTRY}/base/operator`;
export const OPERATOR_TAG = 'dev';
