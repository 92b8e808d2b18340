import { describe, expect, test } from 'vitest';
import { buildFailure } from '../../lib/build/failure.ts';
import { isTerminal } from '../../lib/support/errors.ts';
import { logExcerpt } from '../../lib/support/text.ts';

describe("a crash's excerpt keeps its cause", () => {
  const frames = (frame: string) => Array.from({ length: 80 }, (_, index) => `${frame}${index}`).join('\n');
  test.each([
    ["Error: Cannot find module 'x'", `\nRequire stack:\n- /app/a.js\n${frames('    at load:')}\nNode.js v24`],
    ['error: password authentication failed', `\n${frames('    at parse:')} {\n  severity: 'FATAL'\n}`],
    ['Refusal: no such tenant', `\n${frames('    at start:')}`],
    ['panic: assignment to entry in nil map', `\n\ngoroutine 1 [running]:\n${frames('\t/app/main.go:')}`],
    ['Caused by: java.net.ConnectException: refused', `\n${frames('\tat a.B.c:')}`],
    ["KeyError: 'DATABASE_URL'", ''],
  ])('%s', (cause, rest) => {
    const excerpt = logExcerpt(`${frames('starting ')}\n${cause}${rest}`);
    expect(excerpt).toContain(cause);
    expect(excerpt.split('\n')).toHaveLength(15);
  });
});

describe('a failed build', () => {
  const fn: any = { metadata: { name: 'app' }, spec: { build: {} } };
  test.each([
    'npm error code E429',
    'npm error code ECONNRESET',
    ' ERR_PNPM_FETCH_502  GET https://packages.test/a.tgz: Bad Gateway - 502',
    'error Error: https://packages.test/a.tgz: Request failed "503 Service Unavailable"',
    '➤ YN0035: │   Response Code: 504 (Gateway Timeout)',
    'go: a.test/b@v1.0.0: reading https://packages.test/b.mod: 502 Bad Gateway',
    'Error: initializing source docker://a.test/b:1: received unexpected HTTP status: 503 Service Unavailable',
  ])('is tried again after: %s', (log) => expect(isTerminal(buildFailure(fn, 1, log, 1))).toBe(false));

  test.each(['npm error code E404', 'npm error code E401', 'src/a.ts(503,1): error TS2322', 'expected 200, got 503'])(
    'stalls after: %s',
    (log) => expect(isTerminal(buildFailure(fn, 1, log, 1))).toBe(true),
  );
});
