import { request, type Dispatcher } from 'undici';
import { retryAfterOf } from '../serving/request.ts';
import { messageOf, terminal, transient } from '../support/errors.ts';
import { checkHost, explainGuard } from '../support/guard.ts';
import { cut } from '../support/text.ts';
import type { NoticeRequest } from './requests.ts';

const PATIENCE_MILLISECONDS = 15_000;

/** Makes one attempt. A URL can be a credential, so errors name only its host, and no redirect is followed. */
export async function deliver({ url, headers, body }: NoticeRequest, dispatcher: Dispatcher): Promise<void> {
  await checkHost(url.hostname);
  const login = url.username && `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
  const answer = await request(url, {
    method: 'POST',
    headers: {
      'user-agent': 'funcflow',
      ...(login && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
      ...headers,
    },
    body,
    dispatcher,
    signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
  }).catch((error: unknown) => {
    throw transient('ReceiverUnavailable', `${url.host} gave no answer: ${explainGuard(messageOf(error))}`);
  });
  let said = '';
  for await (const chunk of answer.body) if ((said += String(chunk)).length > 2000) break;
  const { statusCode } = answer;
  // GitLab refuses the state that a commit already has.
  if (statusCode < 300 || (statusCode === 400 && said.includes('Cannot transition status'))) return;

  const message = `${url.host} answered ${explainGuard(String(statusCode))}: ${cut(said.replace(/\s+/g, ' '), 300)}`;
  const retryAfter = retryAfterOf(answer.headers['retry-after']?.toString(), Date.now());
  // GitHub answers 403 when a token has made too many calls.
  const isLimited = statusCode === 403 && (retryAfter ?? answer.headers['x-ratelimit-remaining'] === '0');
  if (statusCode >= 500 || [408, 429].includes(statusCode) || isLimited)
    throw transient('ReceiverUnavailable', message, retryAfter);
  throw terminal('NoticeRefused', `${message}; check the Secret's url and token`);
}
