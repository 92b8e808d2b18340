import { createHash } from 'node:crypto';
import { MANIFEST, node } from './node.ts';
import { npmDependencies } from './npm.ts';
import type { Project } from './project.ts';

const SOURCE_FILES = 5000;
/** Well-known packages with deep trees and no native build. */
const LARGE = {
  ...MANIFEST,
  dependencies: {
    ...MANIFEST.dependencies,
    '@babel/core': '^7',
    '@babel/preset-env': '^7',
    eslint: '^8',
    gulp: '^4',
    jest: '^29',
    knex: '^3',
    mongoose: '^8',
    webpack: '^5',
    winston: '^3',
  },
};

/** A module of about 2 kB that differs from every other, so that it compresses no better than code. */
export function generatedModule(seed: string): string {
  const functions = Array.from({ length: 20 }, (_, index) => {
    const hash = createHash('sha256').update(`${seed}/${index}`).digest('hex');
    return `exports.rule${hash.slice(0, 8)} = (input) => input.startsWith('${hash.slice(8, 32)}') && input.length > ${index};\n`;
  });
  return functions.join('');
}

export const large: Project = {
  ...node,
  title: 'Large Node project',
  dependencies: (change) => npmDependencies({ '': LARGE }, change),
  async fill(repo) {
    const paths = Array.from({ length: SOURCE_FILES }, (_, index) => `lib/area-${index % 100}/module-${index}.js`);
    await repo.commit(Object.fromEntries(paths.map((path) => [path, generatedModule(path)])));
    const lock = JSON.parse((await npmDependencies({ '': LARGE }, 0))['package-lock.json']!);
    return `${Object.keys(lock.packages).length - 1} packages, ${SOURCE_FILES} files`;
  },
};
