// The request that each kind of receiver takes.
import { createHmac } from 'node:crypto';
import type { NoticeEvent, Receiver } from '../../crds/notify.ts';
import { parseGitUrl } from '../git/access.ts';
import { terminal } from '../support/errors.ts';
import { cut, firstLine } from '../support/text.ts';
import type { Notice } from './notice.ts';
import type { KnownReceiver } from './receivers.ts';

export interface NoticeRequest {
  url: URL;
  headers: Record<string, string>;
  body: string;
}

/** A Secret's keys. `need` fails with the fix. */
interface Keys {
  may(key: string): string | undefined;
  need(key: string): string;
  url(fallback?: string): URL;
}

function keysOf({ secretRef: { name } }: Receiver, secret: Record<string, string>): Keys {
  const refuse = (what: string): never => {
    throw terminal('InvalidSecret', `the Secret "${name}" needs ${what}`);
  };
  const may = (key: string): string | undefined => secret[key]?.trim() || undefined;
  const need = (key: string): string => {
    const value = may(key);
    return value && /^[ -~]+$/.test(value) ? value : refuse(`the key ${key}, as one line of ASCII text`);
  };
  function url(fallback?: string): URL {
    const parsed = URL.parse(may('url') ?? fallback ?? '');
    return parsed && /^https?:$/.test(parsed.protocol)
      ? parsed
      : refuse('the key url, with an https:// or http:// address');
  }
  return { may, need, url };
}

function json(url: URL, headers: Record<string, string>, body: object): NoticeRequest {
  return { url, headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(body) };
}

/** Slack reads no markup and no mention in `plain_text`. The top text is what a phone's banner shows. */
function slack({ summary, cluster, commit, cause, url }: Notice, keys: Keys): NoticeRequest {
  const section = (text: string): object => ({
    type: 'section',
    text: { type: 'plain_text', text: cut(text, 2900), emoji: false },
  });
  const facts = [summary, `Cluster: ${cluster}`, commit && `Commit: ${commit}`].filter(Boolean).join('\n');
  const link = url && { type: 'section', text: { type: 'mrkdwn', text: `<${url}|Its workflow>` } };
  return json(
    keys.url(),
    {},
    { text: summary, blocks: [section(facts), cause && section(cause), link].filter(Boolean) },
  );
}

/** A CloudEvent in structured mode, signed as Standard Webhooks are. */
function webhook({ id, time, ...data }: Notice, keys: Keys): NoticeRequest {
  const event = {
    specversion: '1.0',
    id,
    time,
    type: `dev.funcflow.release.${data.event.replace(/(?<=.)[A-Z]/g, '-$&').toLowerCase()}`,
    source: `/${data.cluster}/${data.namespace}/${data.function}`,
    subject: String(data.release),
    datacontenttype: 'application/json',
    data,
  };
  const request = json(keys.url(), { 'content-type': 'application/cloudevents+json; charset=utf-8' }, event);
  const secret = keys.may('secret');
  if (!secret) return request;
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${request.body}`).digest('base64');
  const signed = { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
  return { ...request, headers: { ...request.headers, ...signed } };
}

/** By event: the state on GitHub and Gitea, and on GitLab. */
const STATES: Record<NoticeEvent, [string, string]> = {
  Started: ['pending', 'running'],
  AwaitingApproval: ['pending', 'running'],
  Succeeded: ['success', 'success'],
  Failed: ['failure', 'failed'],
  Cancelled: ['error', 'canceled'],
  Superseded: ['error', 'canceled'],
};

/** `undefined` for a repository on another forge than the chart's token is for. */
function commitStatus(notice: Notice, keys: Keys, { type, folder }: KnownReceiver): NoticeRequest | undefined {
  const repository = parseGitUrl(notice.repository ?? '');
  const site = repository.protocol === 'ssh:' ? `https://${repository.hostname}` : repository.origin;
  const isPublicGitHub = type === 'github' && repository.hostname === 'github.com';
  const usual = isPublicGitHub
    ? 'https://api.github.com'
    : `${site}/api/${{ github: 'v3', gitlab: 'v4' }[type as string] ?? 'v1'}`;
  // A tenant chooses the repository's address, and must not choose where the chart's token goes.
  const api = keys.url(folder ? undefined : usual);
  if (folder && ![repository.hostname, `api.${repository.hostname}`].includes(api.hostname)) return undefined;

  const base = api.href.replace(/\/+$/, '');
  // A forge may be served below a path, which the repository's address then starts with too.
  const prefix = api.pathname.replace(/\/api\/v\d\/*$|\/+$/, '');
  const whole = repository.pathname.replace(/(\.git)?\/*$/, '');
  const path = (whole.startsWith(`${prefix}/`) ? whole.slice(prefix.length) : whole).replace(/^\/+/, '');
  const name = `funcflow/${notice.cluster}/${notice.namespace}/${notice.function}`;
  const outcome = notice.summary.replace(/ of \S+/, '');
  const description = cut(notice.cause ? `${outcome}: ${firstLine(notice.cause)}` : outcome, 139);
  const common = { description: description.replace(/[\u{10000}-\u{10ffff}]/gu, '?'), target_url: notice.url };
  const [state, gitLabState] = STATES[notice.event];
  const token = keys.need('token');
  if (type === 'gitlab') {
    const url = new URL(`${base}/projects/${encodeURIComponent(path)}/statuses/${notice.commit}`);
    return json(url, { 'private-token': token }, { ...common, name, state: gitLabState });
  }
  const headers =
    type === 'github'
      ? {
          authorization: `Bearer ${token}`,
          accept: 'application/vnd.github+json',
          'x-github-api-version': '2022-11-28',
        }
      : { authorization: `token ${token}` };
  const url = new URL(`${base}/repos/${path.split('/').slice(-2).join('/')}/statuses/${notice.commit}`);
  return json(url, headers as Record<string, string>, { ...common, context: name, state });
}

export function requestFor(
  receiver: KnownReceiver,
  secret: Record<string, string>,
  notice: Notice,
): NoticeRequest | undefined {
  const keys = keysOf(receiver, secret);
  if (receiver.type === 'slack') return slack(notice, keys);
  return receiver.type === 'webhook' ? webhook(notice, keys) : commitStatus(notice, keys, receiver);
}
