import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { packagePath } from '../../src/bootstrap/package.ts';
import { api, expect, run, test } from '../support/index.ts';

const read = (file: string) => readFileSync(packagePath(file), 'utf8');
const find = (...patterns: string[]) => globSync(patterns, { cwd: packagePath('.') });
const documentsIn = (file: string, text: string) =>
  parseAllDocuments(text).map((document) => ({ file, value: document.toJS() }));

const shown = [
  ...find('README.md', 'docs/**/*.md').flatMap((file) =>
    [...read(file).matchAll(/^```yaml\n(.*?)^```/gms)].flatMap(([, text]) => documentsIn(file, text)),
  ),
  ...find('examples/*/function.yaml').flatMap((file) => documentsIn(file, read(file))),
];

/** A page may show only part of a resource: `spec`, or some fields of it. */
function asResource(value: any) {
  if (value.kind) return value.apiVersion.startsWith('funcflow.dev/') ? value : undefined;
  const kind = value.headers ? 'Invocation' : 'Function';
  const spec = value.spec ?? (value.headers || value.deploy || value.build ? value : undefined);
  const rest = kind === 'Invocation' ? { function: 'hello' } : spec?.source ? {} : { image: 'example' };
  return spec && { apiVersion: 'funcflow.dev/v1alpha1', kind, metadata: { name: 'part' }, spec: { ...rest, ...spec } };
}

test('the API server accepts every resource that the docs and examples show', async ({ ns }) => {
  const resources = shown.filter(({ value }) => asResource(value));
  expect(resources.length).toBeGreaterThan(10);
  for (const { file, value } of resources) {
    const resource = asResource(value);
    const path = `/apis/funcflow.dev/v1alpha1/namespaces/${ns.name}/${resource.kind.toLowerCase()}s?dryRun=All&fieldValidation=Strict`;
    await expect(
      api('POST', path, { ...resource, metadata: { ...resource.metadata, namespace: ns.name } }),
      file,
    ).resolves.toBeDefined();
  }
});

test('each link between the pages leads to a file, and to a heading in it', () => {
  const anchorOf = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  for (const file of find('*.md', 'docs/**/*.md'))
    for (const [link, path, anchor] of read(file).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(file), path) : file;
      expect(existsSync(packagePath(target)), `${file}: ${link}`).toBe(true);
      const anchors = anchor ? [...read(target).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading)) : [''];
      expect(anchors, `${file}: ${link}`).toContain(anchor);
    }
});

test("the chart's schema accepts every set of values that the docs show", async () => {
  const values = shown.filter(
    ({ value }) => value.temporal ?? value.proxy ?? value.registry ?? value.podSecurityContext,
  );
  expect(values.length).toBeGreaterThan(1);
  for (const { file, value } of values) {
    const command = [
      'helm',
      'template',
      packagePath('deploy/chart'),
      '--set=registry=registry.example.com/team',
      '--values=-',
    ];
    expect((await run(command, { input: JSON.stringify(value) })).stdout, file).toContain('kind: Deployment');
  }
});
