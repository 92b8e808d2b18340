import { REGISTRY } from '../network.ts';

/** The images that the sandbox makes for itself, so that it pulls nothing from a public registry. */
export const IMAGES = {
  pause: `${REGISTRY}/base/pause:1`,
  static: `${REGISTRY}/base/static:1`,
  node: `${REGISTRY}/base/node:24`,
  python: `${REGISTRY}/base/python:3.13`,
  go: `${REGISTRY}/base/go:1.26`,
  buildah: `${REGISTRY}/base/buildah:1`,
  temporal: `${REGISTRY}/base/temporal:1`,
} as const;

export const OPERATOR_REPOSITORY = `${REGISTRY}/base/operator`;
export const OPERATOR_TAG = 'dev';
