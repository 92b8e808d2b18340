import type { FunctionResource } from '../../crds/function.ts';
import type { NoticeEvent } from '../../crds/notify.ts';
import type { ReleaseStatus } from '../../crds/release.ts';
import { noticeName, SBOM } from '../notice/follow-ups.ts';
import { isCommitStatus, receiversOf, wants } from '../notice/receivers.ts';
import type { Settings } from '../support/settings.ts';
import { isReleased } from './history.ts';
import { isDone } from './steps.ts';

/** How a release stands, as a notice says it. A failure is told once it has been undone, with all of its cause. */
export function noticeEventOf(status: ReleaseStatus): NoticeEvent | undefined {
  if (isReleased({ status })) return 'Succeeded';
  if (status.outcome) return status.finishedAt ? status.outcome : undefined;
  if (status.step === 'approve' && !status.approvedAt) return 'AwaitingApproval';
  return status.commit || status.step !== 'clone' ? 'Started' : undefined;
}

/** Adds the follow-ups that a change calls for. They are stored by the same write, so none is lost. */
export function withFollowUps(
  settings: Settings,
  fn: FunctionResource | undefined,
  before: ReleaseStatus | undefined,
  status: ReleaseStatus,
): ReleaseStatus {
  if (!fn || (!before && status.finishedAt)) return status;
  const [event, earlier] = [noticeEventOf(status), before && noticeEventOf(before)];
  const isNews = event && event !== earlier && !(event === 'Started' && earlier);
  const notices = receiversOf(settings, fn).flatMap((receiver) =>
    isNews && wants(receiver, event) && (status.commit ?? !isCommitStatus(receiver)) ? noticeName(event, receiver) : [],
  );
  const isPushed = before && isDone(status, 'push') && !isDone(before, 'push') && fn.spec.build.sbom !== false;
  const all = new Set([...(status.followUps ?? []), ...notices, ...(isPushed ? [SBOM] : [])]);
  return { ...status, followUps: all.size > 0 ? [...all] : undefined };
}
