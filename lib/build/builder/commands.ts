// What the operator runs in a builder. All that matters of a build is in the pod, so that any worker can take over.
//
// A build holds three locks: `deps` until its dependencies are packed, `build` until it has a verdict, and `busy`
// until it has tidied up for the next one. `dirty` exists until that went well.
import { limits } from '../../support/limits.ts';

export const TIMED_OUT = 124;
export const BUILD_CONTAINER = 'build';
/** A build's own files. */
export const RUN = '/work/run';
/** Which install the builder holds. It is in /app so that it goes into the cache with that install. */
export const STATE = '.funcflow/state';
/** The lines around each build in the pod's log. */
export const LOG_MARKS = { start: '--- The build starts', end: '--- The build has ended' };

/** The Job's command. It leaves by itself if no operator has called for a long time. */
export function jobCommand(patienceSeconds: number): string[] {
  const supervisor = `trap exit TERM
touch /work/used
until [ $(($(date +%s) - $(stat -c %Y /work/used))) -gt ${patienceSeconds} ]; do sleep 30 & wait $!; done`;
  return ['sh', '-c', supervisor];
}

const STOP_PACKING = '[ ! -e /work/packing ] || { kill "$(cat /work/packing)" 2>/dev/null || true; }';

/** Prints `same` if it has this build already, else `ready` or `spent`. Then what it holds. */
export function statusCommand(key: string): string {
  return `touch /work/used
last= source= installed= shipped=
recall() { [ ! -e "$1" ] || read -r "\${1##*/}" <"$1"; }
recall ${RUN}/last
if [ "$last" != ${key} ] && [ -e /work/dirty -o -e /work/packing ]; then
  ${STOP_PACKING}
  # A build that was left behind gets a moment to end, since a new builder takes longer than that.
  flock -w 3 /work/build.lock true && flock /work/busy.lock true && [ ! -e /work/dirty ] || { echo spent; exit; }
fi
recall /work/stamps/source; recall /app/${STATE}/installed; recall /app/${STATE}/shipped
[ "$last" = ${key} ] && verdict=same || verdict=ready
echo "$verdict,$source,$installed,$shipped"`;
}

/** Starts a build from the tar in `$1`, unless another worker has. The build outlives the session. */
export function startCommand(key: string, expectedSource: string, seconds: number): string {
  return `isStarted() { [ -e ${RUN}/last ] && read -r last <${RUN}/last && [ "$last" = ${key} ]; }
exec 6>/work/start.lock; flock 6
! isStarted || exit 0
exec 9>/work/busy.lock 8>/work/build.lock 7>/work/deps.lock
${STOP_PACKING}
flock -w 3 9; flock 8; flock 7
source=; [ ! -e /work/stamps/source ] || read -r source </work/stamps/source
[ ! -e /work/dirty ] && [ "$source" = '${expectedSource}' ] || { echo 'another build came between'; exit 1; }
: >/work/dirty
rm -rf ${RUN} /work/job
tar -xzmf "$1" -C /
echo ${key} >${RUN}/last
setsid sh /work/job/run.sh ${seconds} </dev/null >/dev/null 2>&1 6>&- &`;
}

/** Runs one build to its end, stops what that left running, and tidies up. */
export const RUN_SCRIPT = `: >${RUN}/log
echo '${LOG_MARKS.start}' >/proc/1/fd/1
timeout -k 5 "$1" sh -e /work/job/build.sh >>${RUN}/log 2>&1 8>&- 9>&- &
build=$!
tail -n +1 -f -s 0.2 --pid=$build ${RUN}/log >/proc/1/fd/1 7>&- 8>&- 9>&- &
copier=$!
wait $build
code=$?
kill -KILL -$build
echo $code >${RUN}/exit
flock -u 7; flock -u 8
[ $code != 0 ] || { timeout -k 5 "$1" sh -e /work/job/tidy.sh 7>&- 8>&- 9>&- >/work/tidy.log 2>&1 && rm /work/dirty; }
flock -u 9
wait $copier
echo '${LOG_MARKS.end}' >/proc/1/fd/1
`;

/** Prints the tag of the dependencies that the packed ones go on top of, if any. */
export const AWAIT_DEPENDENCIES = `flock -s /work/deps.lock true; [ ! -e ${RUN}/base ] || cat ${RUN}/base`;

/** Prints the exit code, and then the end of the log. */
export const AWAIT_END = `flock -s /work/build.lock true; cat ${RUN}/exit; tail -c ${limits.buildLog} ${RUN}/log`;

/** Packs what a later builder starts with, if the last build was this one. A new build stops it. */
export function packCacheCommand(key: string): string {
  return `exec 9>/work/busy.lock; flock 9
read -r last <${RUN}/last; [ "$last" = ${key} ] && [ ! -e /work/dirty ] || exit 0
timeout 3600 nice -n 19 sh -e /work/job/cache.sh 9>&- &
echo $! >/work/packing
! wait $! || mv ${RUN}/cache ${RUN}/cache-${key}
rm /work/packing`;
}
