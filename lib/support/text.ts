import { stripVTControlCharacters } from 'node:util';
import { withinDeadline } from './deadline.ts';

/** Shorter values, such as `true` or a port, occur everywhere, and masking them would only give them away. */
const SHORTEST_SECRET = 6;

export type Mask = (text: string) => string;

const NAMED_TOKEN = /(?:token|password|auth)"?\s{0,8}[=: ]\s{0,8}"?([^"\s]+)/gi;
const URL_PASSWORD = /(:\/\/[^/\s:@]{0,256}):([^/\s]{1,1024})@/g;

/** The parts of a value that a program may print alone: its lines, and the tokens and passwords within them. */
function partsOf(secret: string): string[] {
  const matches = [NAMED_TOKEN, URL_PASSWORD].flatMap((pattern) => [...secret.matchAll(pattern)]);
  return [secret, ...secret.split('\n'), ...matches.map((match) => match.at(-1) ?? '')];
}

function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  // Latin-1 is how the value reads inside an answer that is not text.
  const encoded = [bytes.toString('base64'), bytes.toString('latin1')];
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed()), ...encoded];
}

/** Hides the given values and their parts, in their usual encodings, and passwords inside URLs. */
export function masking(secrets: string[]): Mask {
  const forms = secrets
    .flatMap(partsOf)
    .map((value) => value.trim())
    .filter((value) => value.length >= SHORTEST_SECRET)
    .flatMap(spellingsOf);
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  const hide = (text: string): string =>
    longestFirst.reduce((masked, value) => masked.replaceAll(value, '***'), text).replace(URL_PASSWORD, '$1:***@');
  return (text) => withinDeadline(() => hide(text)) ?? '(withheld: the Secrets in use are too large to mask)';
}

const LOG_LINES = 15;

/** The end of a log, short enough for a status message. Mask the log first, so that no cut splits a secret. */
export function lastLines(log: string, count = LOG_LINES): string {
  const lines = stripVTControlCharacters(log)
    .split(/[\r\n]+/)
    .filter((line) => line.trim());
  return lines
    .slice(-count)
    .map((line) => cut(line, 200))
    .join('\n');
}

const STACK_FRAME = /^\s+at \S/;
const CAUSE = /^\S*(Error|Exception)\b|^(panic|fatal error|error|Caused by): |' panicked at /;

/** Like `lastLines`, but the line that names an error survives the long stack trace that follows it. */
export function logExcerpt(log: string): string {
  const lines = lastLines(log, Infinity).split('\n');
  const named = lines.findLastIndex((line) => CAUSE.test(line));
  const topFrame = lines.findIndex((line) => STACK_FRAME.test(line));
  const cause = named >= 0 ? named : topFrame - 1;
  if (cause < 0 || cause >= lines.length - LOG_LINES) return lastLines(log);
  return `${lines[cause]}\n…\n${lastLines(log, LOG_LINES - 2)}`;
}

export function firstLine(text = ''): string {
  return stripVTControlCharacters(text).split('\n', 1)[0] ?? '';
}

export function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}
