import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const LAYERS = ['src', 'workflows', 'activities', 'lib', 'crds'];
type Graph = Map<string, string[]>;

/** Type imports and dynamic imports count too. */
const imports: Graph = new Map(
  globSync(`{${LAYERS}}/**/*.{ts,js}`).map((file) => {
    const names = ts.preProcessFile(readFileSync(file, 'utf8')).importedFiles.map(({ fileName }) => fileName);
    return [file, names.filter((name) => name.startsWith('.')).map((name) => join(dirname(file), name))];
  }),
);

function findCircle(graph: Graph): string[] | undefined {
  const cleared = new Set<string>();
  function visit(node: string, path: string[]): string[] | undefined {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
    if (cleared.has(node)) return undefined;
    for (const next of graph.get(node) ?? []) {
      const circle = visit(next, [...path, node]);
      if (circle) return circle;
    }
    return void cleared.add(node);
  }
  return [...graph.keys()].map((node) => visit(node, [])).find(Boolean);
}

test('the search finds a circle', () => {
  expect(findCircle(new Map(Object.entries({ a: ['b'], b: ['d', 'c'], c: ['b'] })))).toEqual(['b', 'c', 'b']);
});

test('imports go one way, down the layers', () => {
  const layer = (file: string) => LAYERS.indexOf(file.split('/')[0]);
  expect(imports.size).toBeGreaterThan(100);
  expect(
    [...imports].flatMap(([file, targets]) =>
      targets.filter((target) => layer(target) < layer(file)).map((target) => `${file} → ${target}`),
    ),
  ).toEqual([]);
});

test('no file is in a circle', () => {
  expect(findCircle(imports)).toBeUndefined();
});

test('no folder is in a circle', () => {
  // A folder counts with those below it.
  const folderOf = (file: string) => dirname(file).split('/').slice(0, 2).join('/');
  const folders: Graph = new Map();
  for (const [file, targets] of imports) {
    const others = targets.map(folderOf).filter((folder) => folder !== folderOf(file));
    folders.set(folderOf(file), [...(folders.get(folderOf(file)) ?? []), ...others]);
  }
  expect(findCircle(folders)).toBeUndefined();
});
