// The Debian roots of the public images. Each lacks what its model lacks, and none has a user 65532.
import { debianLayer } from './recipes.ts';

const SLIM = ['apt', 'mawk', 'tzdata'];
const TLS = [...SLIM, 'ca-certificates', 'netbase'];
const SCM = [...TLS, 'curl', 'git', 'openssh-client'];
const COMPILERS = ['g++', 'gcc', 'libc6-dev', 'make', 'patch', 'pkg-config', 'python3', 'unzip', 'xz-utils'];
const LIBRARIES = ['libffi-dev', 'libpq-dev', 'libsqlite3-dev', 'libssl-dev', 'zlib1g-dev'];

/** No libssl and no CA file. */
export const slim = debianLayer('debian-slim', SLIM);
export const withTls = debianLayer('debian-tls', TLS);
export const withGit = debianLayer('debian-git', SCM);
/** The part of buildpack-deps that native modules use most. */
export const full = debianLayer('debian-full', [...SCM, ...COMPILERS, ...LIBRARIES]);

const NGINX_CONF = [
  'pid /tmp/nginx.pid;',
  'events {}',
  'http {',
  'include mime.types;',
  ...['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path /tmp/${use}_temp;`),
  'include conf.d/*.conf;',
  '}',
];

export const withNginx = debianLayer(
  'debian-nginx',
  [...TLS, 'nginx'],
  [
    'echo nginx:x:101:101::/nonexistent:/bin/false >> /etc/passwd',
    `echo '${NGINX_CONF.join('\n')}' > /etc/nginx/nginx.conf`,
    `echo 'server { listen 8080; root /usr/share/nginx/html; }' > /etc/nginx/conf.d/default.conf`,
    'ln -sf /dev/stdout /var/log/nginx/access.log',
    'ln -sf /dev/stderr /var/log/nginx/error.log',
  ],
);
