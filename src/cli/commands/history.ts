import { firstLine } from '../../../lib/support/text.ts';
import { connect, getFunction } from '../cluster.ts';
import type { ClusterOptions, OutputOptions } from '../options.ts';
import { age, elapsed, paint, printData, table } from '../output.ts';

export async function history(name: string, options: ClusterOptions & OutputOptions): Promise<void> {
  const { attempt, releases = [], serving } = (await getFunction(connect(options), name)).status;
  const all = attempt ? [attempt, ...releases.filter(({ number }) => number !== attempt.number)] : releases;
  if (options.output) return printData(all, options.output);
  if (all.length === 0) return console.error(`${name} has no releases yet.`);
  const rows = all.map((release) => [
    `${release.number}${release.number === serving ? ' (serving)' : ''}`,
    paint(release.bakeUntil ? 'Baking' : (release.outcome ?? 'Running')),
    release.trigger,
    release.commit?.slice(0, 7) ?? '',
    release.image?.split('@sha256:')[1]?.slice(0, 12) ?? '',
    release.finishedAt ? elapsed(Date.parse(release.finishedAt) - Date.parse(release.startedAt)) : '',
    age(release.startedAt),
    firstLine(release.message),
  ]);
  console.log(table([['RELEASE', 'OUTCOME', 'TRIGGER', 'COMMIT', 'DIGEST', 'TOOK', 'AGE', 'MESSAGE'], ...rows]));
}
