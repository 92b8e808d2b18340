// What a Function's workflow shows. What users wrote goes only inside fences.

import type { Release } from '../../crds/release.ts';
import { findCondition } from '../kube/objects.ts';
import { paragraphs, verbatim } from '../support/markdown.ts';
import type { Settings } from '../support/settings.ts';
import { stalledRelease } from './changes.ts';
import { obey } from './commands.ts';
import { availability, releaseInUse } from './readiness.ts';
import { servingLine, stepLine, workflowLink } from './release-page.ts';
import type { CommandName, Situation } from './situation.ts';

const HOW_TO_SIGNAL = 'with More Actions → Send a Signal';

/** What would help now. It names a signal only if the decision would act on it. */
export function adviceFor(situation: Situation): string | undefined {
  const { fn } = situation;
  const works = (name: CommandName): boolean => !obey(situation, { name, id: '' }).ignored;
  if (fn.spec.suspend) return 'Set `spec.suspend` to false to go on.';
  if (stalledRelease(situation) && works('retry')) return `Fix the cause, or send \`retry\` ${HOW_TO_SIGNAL}.`;
  if (works('unpin')) return `To follow the spec and its commits again, send \`unpin\` ${HOW_TO_SIGNAL}.`;
  if (fn.status.phase !== 'Failed') return undefined;
  if (availability(situation).available) return 'Fix what the message names. Funcflow then goes on by itself.';
  const signal = works('rollback') ? '`rollback`' : '`rebuild` for new pods';
  return `\`funcflow logs --previous ${fn.metadata.name}\` shows a crash. Commit a fix, or send ${signal} ${HOW_TO_SIGNAL}.`;
}

export function functionPage(settings: Settings, situation: Situation): string {
  const { fn, releases } = situation;
  const { phase = 'Pending', ignored, pausedSchedules, standby, image, lastCrash } = fn.status;
  const following = findCondition(fn, 'Following');
  const [newest] = releases;
  const link = ({ spec, status }: Release): string =>
    workflowLink(settings, `Release ${spec.number}`, status.workflowId);
  return paragraphs(
    `### ${phase}`,
    verbatim(findCondition(fn, 'Ready')?.message ?? ''),
    adviceFor(situation),
    ignored && `The last signal, at ${ignored.at}, changed nothing:\n${verbatim(ignored.message)}`,
    following?.status === 'False' && verbatim(following.message ?? ''),
    newest && `${link(newest)} (${newest.spec.trigger}): ${stepLine(newest)}`,
    servingLine(releaseInUse(releases)) + (standby ? ` Release ${standby} stands by.` : ''),
    image && verbatim(image),
    lastCrash && `It last crashed at ${lastCrash.at}:\n${verbatim(lastCrash.message)}`,
    pausedSchedules &&
      `Paused in Temporal, until someone resumes them there: the schedules ${pausedSchedules.join(', ')}.`,
  );
}
