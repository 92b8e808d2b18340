import { expect, test } from 'vitest';
import { projectOf, type Texts } from './support.ts';

const SIZE = 500_000;
const FILLERS = [' ', '\n', 'a', ')', '[', 'A=1 ', 'web:', 'npm start && ', 'from "a', 'base:', 'listen '];
const pkg = (fields: object) => ({ 'package.json': JSON.stringify(fields) });
const calls = Array(19)
  .fill(`${'A=1 '.repeat(200)}npm start`)
  .join(' && ');

const PLACES: Record<string, (text: string) => Texts> = {
  Procfile: (text) => ({ Procfile: `web: a;${text}x)` }),
  scripts: (text) => pkg({ scripts: { start: `a${text}x` }, devDependencies: { vite: '7' } }),
  hooks: (text) => pkg({ scripts: { start: calls, postinstall: `git config ${text}!` } }),
  engines: (text) => pkg({ engines: { node: `1${text}x` } }),
  'next.config.js': (text) => ({ ...pkg({ dependencies: { next: '15' } }), 'next.config.js': `a${text}x` }),
  'vite.config.js': (text) => ({ ...pkg({ dependencies: { vite: '7' } }), 'vite.config.js': text, 'index.html': '' }),
  'tsconfig.json': (text) => ({ ...pkg({ scripts: { build: 'tsc' } }), 'tsconfig.json': text }),
  'index.js': (text) => ({ 'index.js': `listen${text}x`, 'index.html': '' }),
  ...Object.fromEntries(
    ['.nvmrc', '.tool-versions', 'mise.toml', '.gitattributes'].map((file) => [
      file,
      (text: string) => ({ 'server.js': '', [file]: `a${text}x` }),
    ]),
  ),
};

test.for(Object.entries(PLACES))('500 KB in %s is read at once, or stalls', async ([, place]) => {
  for (const filler of FILLERS) {
    const before = process.cpuUsage();
    const error = await projectOf(place(filler.repeat(SIZE / filler.length))).then(
      () => undefined,
      (reason) => reason,
    );
    expect(error?.nonRetryable ?? !error, `${filler}: ${error}`).toBe(true);
    expect(process.cpuUsage(before).user / 1000, filler).toBeLessThan(1500);
  }
});
