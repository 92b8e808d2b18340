import { z } from 'zod';
import { nameRef } from './fields.ts';

export const noticeEvent = z.enum(['Started', 'AwaitingApproval', 'Succeeded', 'Failed', 'Cancelled', 'Superseded']);
export type NoticeEvent = z.infer<typeof noticeEvent>;

export const receiver = z.object({
  type: z
    .enum(['slack', 'webhook', 'github', 'gitlab', 'gitea'])
    .describe("A Slack message, a CloudEvent, or a status on the release's commit."),
  secretRef: nameRef.describe(
    "For slack and webhook, a Secret with `url`, and for a signed webhook `secret`. For the others, one with `token`, and `url` unless the API is on the repository's host.",
  ),
  events: z
    .array(noticeEvent)
    .max(6)
    .optional()
    .describe('What to tell. Default: everything for a commit status, else all but `Started` and `Superseded`.'),
});
export type Receiver = z.infer<typeof receiver>;

export const notify = z.array(receiver).max(10);
