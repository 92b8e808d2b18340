import { readFileSync } from 'node:fs';
import { packagePath } from '../../src/bootstrap/package.ts';
import { expect, run, test } from '../support/index.ts';
import { tempFolder } from '../support/mocks.ts';

const BREAK = '--- the next block ---';
const page = readFileSync(packagePath('docs/tutorial.md'), 'utf8');
// The first block starts a sandbox, and the tests have one.
const [, ...blocks] = page.matchAll(/^```sh\n(?<commands>.*?)^```\n(?:\n```text\n(?<printed>.*?)^```)?/gms);

/** The page shows parts of lines, in order, and an ellipsis for what it leaves out of one. */
function patternOf(printed: string): RegExp {
  const lines = printed.trimEnd().split('\n');
  return new RegExp(lines.map((line) => line.split(' … ').map(RegExp.escape).join('.*')).join('[^]*'));
}

test("the tutorial's commands print what it says", { timeout: 600_000 }, async () => {
  expect(blocks.length).toBeGreaterThan(10);
  const script = blocks.map(({ groups }) => `${groups!.commands}echo "${BREAK}$?"`).join('\n');
  const { stdout } = await run(['bash', '-c', `exec 2>&1\n${script}`], { env: { TMPDIR: tempFolder() } });
  const results = [...`${stdout}`.matchAll(new RegExp(`(.*?)${BREAK}(\\d+)`, 'gs'))];
  for (const [index, { groups }] of blocks.entries()) {
    const { commands, printed = '' } = groups!;
    const [, output, exitCode] = results[index];
    expect(output, commands).toMatch(patternOf(printed));
    expect(exitCode, commands + output).toBe(printed.includes('error:') ? '1' : '0');
  }
});
