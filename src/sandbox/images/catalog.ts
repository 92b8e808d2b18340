import { join } from 'node:path';
import { toolsetPath } from '../../bootstrap/toolchain.js';
import { debianPath } from '../tools.ts';
import { slim } from './debian.ts';
import type { LayerRecipe } from './layer.ts';
import { PATH, type ImageRecipe } from './push.ts';
import { debianLayer, filesLayer } from './recipes.ts';
import { nodeImage, PINNED_NODE } from './runtimes.ts';

const NONROOT = 'nonroot:x:65532:65532::/tmp:/usr/sbin/nologin';
const ACCOUNTS = [
  `printf '%s\\n' ${NONROOT} build:x:1000:1000::/home/build:/bin/sh >> /etc/passwd`,
  `printf '%s\\n' nonroot:x:65532: build:x:1000: >> /etc/group`,
  'install -d -o 1000 -g 1000 /home/build',
];

export const debian = debianLayer('debian', ['ca-certificates', 'git', 'netbase', 'openssh-client'], ACCOUNTS);

const buildah = debianLayer(
  'buildah',
  ['buildah', 'ca-certificates', 'git', 'libcap2-bin', 'netbase', 'uidmap'],
  [
    ...ACCOUNTS,
    'echo build:100000:65536 | tee /etc/subuid > /etc/subgid',
    // As setuid programs these two would need CAP_SYS_ADMIN, which an unprivileged pod lacks.
    'chmod u-s /usr/bin/newuidmap /usr/bin/newgidmap',
    'setcap cap_setuid=ep /usr/bin/newuidmap cap_setgid=ep /usr/bin/newgidmap',
    'for d in .local .local/share .local/share/containers; do install -d -o 1000 -g 1000 /home/build/$d; done',
  ],
);

export const buildahImage: ImageRecipe = {
  layers: [buildah],
  config: {
    Env: [PATH, 'HOME=/home/build', 'BUILDAH_ISOLATION=chroot', 'STORAGE_DRIVER=overlay'],
    User: '1000:1000',
    Cmd: ['sh'],
  },
};

const minimalRoot: LayerRecipe = {
  ...filesLayer('static', {
    'etc/passwd': `root:x:0:0::/root:/usr/sbin/nologin\n${NONROOT}\n`,
    'etc/group': 'root:x:0:\nnonroot:x:65532:\n',
    'etc/ssl/certs/ca-certificates.crt': { copy: join(toolsetPath('node'), 'ssl/cacert.pem') },
    tmp: { scratch: true },
  }),
  compress: true,
};

/** A layer that puts some of the cluster's tools on an image's PATH. */
export function toolsLayer(name: string, tools: string[]): LayerRecipe {
  const files = tools.map(
    (tool) => [`usr/local/bin/${tool}`, { copy: join(toolsetPath('cluster'), 'bin', tool) }] as const,
  );
  return filesLayer(name, Object.fromEntries(files));
}

/** The images that every start pushes. The others are made on first use. */
export const BASE_IMAGES = {
  pause: {
    layers: [filesLayer('pause', { pause: { copy: debianPath('usr/bin/catatonit') } })],
    config: { Entrypoint: ['/pause', '-P'], User: '65535:65535' },
  },
  static: { layers: [minimalRoot], config: { Env: [PATH], User: '65532:65532' } },
  node: nodeImage(slim, PINNED_NODE),
  temporal: {
    layers: [debian, toolsLayer('temporal', ['temporal'])],
    config: { Env: [PATH, 'HOME=/tmp'], Entrypoint: ['temporal'], User: '65532:65532' },
  },
} satisfies Record<string, ImageRecipe>;
