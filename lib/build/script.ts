import { APP_USER } from '../kube/pods.ts';
import type { LayerName } from './plan.ts';
import type { Recipe } from './runtimes/runtime.ts';

export const TIMED_OUT = 124;

/**
 * The Job's command. The operator feeds it the source and collects its layers, so the Job needs no credential.
 * It stays up after the build, until some worker has collected them.
 */
export function jobCommand(seconds: number, flags: string[]): string[] {
  const supervisor = `trap exit TERM
mkdir -p /work/out
until [ -e /work/fed ]; do sleep 0.02; done
timeout -k 5 ${seconds} sh -e /work/build.sh "$@" 2>&1 &
wait $!
echo $? >/work/exit.new && mv /work/exit.new /work/exit
sleep infinity & wait`;
  return ['sh', '-c', supervisor, 'build', ...flags];
}

export const IS_FED = ['test', '-e', '/work/fed'];
export const FEED = ['sh', '-c', 'tar -xzm -C / && touch /work/fed'];
export const AWAIT_EXIT = ['sh', '-c', 'until [ -e /work/exit ]; do sleep 0.05; done; cat /work/exit'];

/** Prints a layer's size as soon as it is there, and fails if the build ends without it. */
export function awaitLayer(layer: LayerName): string[] {
  const file = `/work/out/${layer}`;
  return ['sh', '-c', `until [ -e ${file} ] || [ -e /work/exit ]; do sleep 0.05; done; stat -c %s ${file}`];
}

/** Prints a layer, and lives until its input ends: containerd drops what is still unread soon after a command exits. */
export function collect(layer: LayerName): string[] {
  return ['cat', `/work/out/${layer}`, '-'];
}

const PRELUDE = `export CI=true SOURCE_DATE_EPOCH=315532800 PIP_DISABLE_PIP_VERSION_CHECK=1
export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false
if [ -e /work/ca.crt ]; then
  export SSL_CERT_FILE=/work/ca.crt NODE_EXTRA_CA_CERTS=/work/ca.crt PIP_CERT=/work/ca.crt GIT_SSL_CAINFO=/work/ca.crt
fi
if [ -d /secrets/packages ]; then
  for file in /secrets/packages/..data/.[!.]* /secrets/packages/..data/*; do [ ! -f "$file" ] || cp "$file" "$HOME"; done
  [ ! -e "$HOME/pip.conf" ] || export PIP_CONFIG_FILE="$HOME/pip.conf"
fi
# pip reports an index that answers 503 as one without the package, unless it is very verbose.
python3() {
  command python3 "$@" && return
  [ "$2" != pip ] || command python3 "$@" --dry-run -vv 2>&1 | sed -n '/Could not fetch URL/{s/HTTPS*ConnectionPool.*Caused by//;p}'
  return 1
}
pack() {
  layer=$1 root=$2; shift 2
  tar -c --sort=name --mtime=@0 --owner=${APP_USER} --group=${APP_USER} --numeric-owner --mode=u+w,a+rX,go-w,a-st \\
    -I 'gzip -1n' -f "/work/$layer.part" -C "$root" "$@"
  mv "/work/$layer.part" "/work/out/$layer"
}`;

/** The script that makes the given layers. Run-time dependencies install in their own folder, beside the compile. */
export function buildScript({ dependencies, compile }: Recipe, layers: LayerName[]): string {
  const install = layers.includes('deps') && dependencies;
  const cache = layers.includes('cache') ? compile?.cache : undefined;
  const lines = [
    PRELUDE,
    install && `(\ncd /work/deps/app\n${install.script}\npack deps /work/deps app\n) &`,
    layers.includes('app') && ['cd /app', cache?.before, compile?.script, cache?.after].filter(Boolean).join('\n'),
    install && 'wait $!',
  ];
  return lines.filter(Boolean).join('\n');
}
