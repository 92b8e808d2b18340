import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { projectFiles, tarOf } from '../../../lib/build/archive.ts';
import { mockGit } from '../../support/mock-git.ts';
import { inspectSource } from '../build/support.ts';

const MB = 1_000_000;

/** The most that this process's children, which are git, have held. */
function childrenPeak(): number {
  const children = globSync('/proc/self/task/*/children').flatMap(
    (file) => readFileSync(file, 'utf8').match(/\d+/g) ?? [],
  );
  const peaks = children.map((pid) => /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0);
  return Math.max(0, ...peaks.map(Number)) * 1024;
}

test(
  'a 500 MB file streams from a clone into a layer, held neither here nor by git',
  { timeout: 240_000 },
  async () => {
    const { blob, zeros, sourceOf } = await mockGit();
    const source = await sourceOf([
      ['file', blob(''), 'server.js'],
      ['file', await zeros(500 * MB), 'data.bin'],
    ]);
    const project = await inspectSource(source);
    const before = process.memoryUsage.rss();
    let [bytes, chunks, grown, git] = [0, 0, 0, 0];
    for await (const chunk of tarOf([projectFiles('app/', project, [...project.source.files.keys()])])) {
      bytes += chunk.length;
      if (chunks++ % 100 > 0) continue;
      grown = Math.max(grown, process.memoryUsage.rss() - before);
      git = Math.max(git, childrenPeak());
    }
    console.info('Resident MB:', { grown: grown / MB, git: git / MB });
    expect(bytes).toBeGreaterThan(500 * MB);
    expect(grown).toBeLessThan(200 * MB);
    expect(git).toBeGreaterThan(0);
    expect(git).toBeLessThan(50 * MB);
  },
);
