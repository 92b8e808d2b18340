import { stripVTControlCharacters } from 'node:util';

/** Shorter values, such as `true` or a port, occur everywhere, and masking them would only give them away. */
const SHORTEST_SECRET = 6;

export type Mask = (text: string) => string;

/** Hides the given values, each line of them, the tokens in their `key=value` lines, and passwords inside URLs. */
export function masking(secrets: string[]): Mask {
  const lines = secrets.flatMap((secret) => [secret, ...secret.split(/\r?\n/)]);
  const tokens = lines.map((line) => /(?:token|password|auth)"?\s*[=: ]\s*"?([^"\s]+)/i.exec(line)?.[1] ?? '');
  const forms = [...lines, ...tokens]
    .map((value) => value.trim())
    .filter((value) => value.length >= SHORTEST_SECRET)
    .flatMap((value) => [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value),
      Buffer.from(value).toString('base64'),
    ]);
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  return (text) =>
    longestFirst
      .reduce((masked, value) => masked.replaceAll(value, '***'), text)
      .replace(/(:\/\/[^/\s:@]{0,256}):[^/\s]{1,1024}@/g, '$1:***@');
}

/** The end of a log, short enough for a status message. Mask the log first, so that no cut splits a secret. */
export function lastLines(log: string, count = 15): string {
  const lines = stripVTControlCharacters(log)
    .split(/[\r\n]+/)
    .filter((line) => line.trim());
  return lines
    .slice(-count)
    .map((line) => cut(line, 200))
    .join('\n');
}

export function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}
