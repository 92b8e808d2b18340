// What is still to be done about a release, off its way to traffic. Each is named in the Release until it is done.
import { noticeEvent, type NoticeEvent, type Receiver } from '../../crds/notify.ts';
import { receiverId } from './receivers.ts';

export const SBOM = 'sbom';

export function noticeName(event: NoticeEvent, receiver: Receiver): string {
  return `notice/${event}/${receiverId(receiver)}`;
}

export function isNotice(followUp: string): boolean {
  return followUp.startsWith('notice/');
}

export function eventIn(followUp: string): NoticeEvent | undefined {
  return noticeEvent.safeParse(followUp.split('/')[1]).data;
}
