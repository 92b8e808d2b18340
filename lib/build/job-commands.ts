// The commands that the operator runs in a build's pod.
import type { LayerName } from './script.ts';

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
