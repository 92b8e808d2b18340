import { terminal } from '../../support/errors.ts';
import type { Runtime } from './runtime.ts';

/** The Job's arguments are buildah's flags for the cache and the build arguments. */
const SCRIPT = `export BUILDAH_ISOLATION=chroot
# An image's history keeps build arguments, so Secrets arrive as files. Older buildah cannot mount a --secret here.
if [ -n "$SECRET_VARIABLES" ]; then
  mkdir -p /work/secrets
  for name in $SECRET_VARIABLES; do printenv "$name" | head -c -1 >"/work/secrets/$name"; done
  set -- --volume=/work/secrets:/run/secrets "$@"
fi
buildah build --layers --format docker --timestamp 0 --tag function "$@" .
buildah push --quiet function docker-archive:/work/image.tar:function
mv /work/image.tar /work/out/app`;

export const dockerfile: Runtime = {
  detect: (files) => files.has('Dockerfile') || files.has('Containerfile'),
  recipe: (files) => {
    if (!dockerfile.detect(files))
      throw terminal('NoEntryPoint', 'there is no Dockerfile; add one, or check source.git.path');
    return Promise.resolve({ base: 'buildah', dockerfile: true, compile: { script: SCRIPT }, generated: {} });
  },
};
