import { lasting } from '../support/faults.ts';
import type { Runtime } from './runtime.ts';

/** The Job's arguments are buildah's flags for the cache and the build arguments. */
const SCRIPT = `export BUILDAH_ISOLATION=chroot
# Build secrets go through files: older buildah keeps one from a variable in /dev/shm, and then cannot mount it.
mkdir -p /work/secrets
for flag; do
  case $flag in --secret=*) printenv "\${flag##*/}" | head -c -1 >"\${flag#*,src=}" ;; esac
done
buildah build --layers --format docker --timestamp 0 --tag function "$@" .
buildah push --quiet function docker-archive:/work/image.tar:function
mv /work/image.tar /work/out/app.tar`;

export const dockerfile: Runtime = {
  detect: (files) => files.has('Dockerfile') || files.has('Containerfile'),
  recipe: (files) => {
    if (!dockerfile.detect(files))
      throw lasting('NoEntryPoint', 'there is no Dockerfile; add one, or check source.git.path');
    return Promise.resolve({ base: 'buildah', dockerfile: true, compile: { script: SCRIPT }, generated: {} });
  },
};
