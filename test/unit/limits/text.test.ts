import { isUtf8 } from 'node:buffer';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { keptBody, retryAfterOf } from '../../../lib/serving/request.ts';
import { verbatim } from '../../../lib/support/markdown.ts';
import { lastLines, masking } from '../../../lib/support/text.ts';
import { lowerLimit } from '../../support/mocks.ts';

fc.configureGlobal({ seed: 7, numRuns: 300 });

const anyText = fc.string({ unit: 'binary' });
const secret = anyText.map((text) => `key${text}end`);
const token = fc.stringMatching(/^[A-Za-z0-9_-]{12,40}$/);
const unmasked = (text: string) => text;

describe('masking', () => {
  test('hides a value as it is, in JSON, in a URL and in base64', async () => {
    const spellings = [unmasked, (value: string) => JSON.stringify(value).slice(1, -1), encodeURIComponent];
    const spelling = fc.constantFrom(...spellings, (value: string) => Buffer.from(value).toString('base64'));
    await fc.assert(
      fc.property(secret, fc.array(secret), spelling, anyText, (value, others, spell, around) => {
        expect(masking([...others, value])(around + spell(value) + around)).not.toContain(spell(value));
      }),
    );
  });

  test('hides each token of a file, and the password of a URL, when printed alone', async () => {
    await fc.assert(
      fc.property(token, token, (a, b) => {
        const files = [
          JSON.stringify({ auths: { 'registry.test': { password: a, auth: b } } }),
          `//npm.test/:_authToken=${a}\r\n${b}\r\n`,
          `machine git.test login me password ${a}\nindex-url = https://me:${b}@pip.test/`,
        ];
        for (const file of files) expect(masking([file])(`${a} and ${b}`)).toBe('*** and ***');
      }),
    );
  });

  test('hides the password of a URL that no Secret holds', async () => {
    await fc.assert(
      fc.property(fc.stringMatching(/^[!-.0-~]{1,60}$/), (password) => {
        expect(masking([])(`at https://me:${password}@git.test/a`)).toBe('at https://me:***@git.test/a');
      }),
    );
  });

  test('leaves other text alone', async () => {
    await fc.assert(fc.property(anyText, (text) => masking(['hunter2', 'true'])(`true ${text}`) === `true ${text}`));
  });

  test('withholds the text when it cannot be masked in time', () => {
    lowerLimit('parseMilliseconds', 100);
    const lines = Array.from({ length: 50_000 }, (_, n) => `xxxxxx${n}`);
    expect(masking([lines.join('\n')])('xy'.repeat(500_000))).toMatch(/^\(withheld/);
  });
});

describe('a kept body', () => {
  const bytesOf = ({ body = '', bodyEncoding }: ReturnType<typeof keptBody>) => Buffer.from(body, bodyEncoding);
  const bodies = fc
    .oneof(fc.uint8Array(), anyText, fc.string({ unit: 'binary', minLength: 20 }))
    .map((content) => Buffer.from(content));

  test('is the start of the answer, fits, and says when it was cut', async () => {
    await fc.assert(
      fc.property(bodies, fc.boolean(), fc.nat(30), (body, complete, keep) => {
        // An answer is left unfinished only far beyond what is kept.
        fc.pre(complete || body.length > keep + 3);
        const answer = keptBody(body, complete, unmasked, keep);
        const kept = bytesOf(answer);
        expect(kept.length).toBeLessThanOrEqual(keep);
        expect(kept).toEqual(body.subarray(0, kept.length));
        expect(Boolean(answer.bodyTruncated)).toBe(!complete || kept.length < body.length);
        if (complete) expect(!answer.bodyEncoding).toBe(isUtf8(body) && !body.includes(0));
      }),
    );
  });

  test('holds no start of a secret, wherever the cut falls, in text or not', async () => {
    await fc.assert(
      fc.property(bodies, secret, fc.nat(60), (before, value, keep) => {
        const kept = bytesOf(keptBody(Buffer.concat([before, Buffer.from(value)]), true, masking([value]), keep));
        expect(kept).toEqual(Buffer.concat([before, Buffer.from('***')]).subarray(0, kept.length));
      }),
    );
  });
});

describe('Retry-After', () => {
  const HOUR = 3_600_000;

  test('reads seconds and dates alike, up to an hour', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: 1, max: 7200 }), (seconds) => {
        for (const header of [String(seconds), new Date(HOUR + seconds * 1000).toUTCString()])
          expect(retryAfterOf(header, HOUR)).toBe(Math.min(seconds * 1000, HOUR));
      }),
    );
  });

  test('is nothing, or a wait of up to an hour, whatever is sent', async () => {
    await fc.assert(
      fc.property(fc.oneof(fc.string(), fc.bigInt().map(String), fc.date().map(String)), (header) => {
        const wait = retryAfterOf(header, HOUR);
        return wait === undefined || (wait > 0 && wait <= HOUR);
      }),
    );
  });
});

test('the end of any log is at most 15 short lines', async () => {
  await fc.assert(
    fc.property(fc.array(fc.string({ maxLength: 400, size: 'max' }), { maxLength: 40, size: 'max' }), (lines) => {
      expect(lastLines(lines.join('\n'))).toMatch(/^(.{1,201}(\n|$)){0,15}$/);
    }),
  );
});

test('quoted text cannot close its Markdown fence', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('`', '```', '\n', ' ', '~~~', '<b>') }), (text) => {
      const [, fence = '', inside] = /^(`{3,})\n(.*)\n\1$/s.exec(verbatim(text)) ?? [];
      // Long lines are wrapped.
      expect(inside?.replace(/\s/g, '')).toBe(text.replace(/\s/g, ''));
      expect(text).not.toContain(fence);
    }),
  );
});
