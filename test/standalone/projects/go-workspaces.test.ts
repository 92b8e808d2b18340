import { answer, released } from '../../support/building/index.ts';
import { consistently, eventually, expect, Repo, test } from '../../support/index.ts';

const HANDLER = `package orders

import (
	"io/ioutil"
	"net/http"

	"example.test/lib"
)

func Handle(w http.ResponseWriter, _ *http.Request) {
	beside, _ := ioutil.ReadFile("beside.txt")
	w.Write([]byte(lib.Page + string(beside)))
}
`;

test('a Knative function on Go 1.14 builds in a go.work, and only what it imports releases it', async ({ ns }) => {
  const repo = await Repo.create({
    'go.work': 'go 1.24\n\nuse (\n\t./lib\n\t./orders\n\t./users\n)\n',
    'lib/go.mod': 'module example.test/lib\n\ngo 1.24\n',
    'lib/lib.go': 'package lib\n\nimport _ "embed"\n\n//go:embed page.txt\nvar Page string\n',
    'lib/page.txt': 'embedded, ',
    'orders/go.mod': 'module example.test/orders\n\ngo 1.14\n',
    'orders/handle.go': HANDLER,
    'orders/beside.txt': 'and read',
    'users/go.mod': 'module example.test/users\n\ngo 1.24\n',
    'users/main.go': 'package main\n\nfunc main() {}\n',
  });
  await ns.applyFunction('orders', { source: { git: { url: repo.url, path: 'orders', interval: '1s' } } });
  const { status } = await released(ns, 'orders');
  expect(status.detected.workspace.from).toBe('go.work');
  expect(await answer(ns, 'orders')).toBe('embedded, and read');

  await repo.commit({ 'users/main.go': 'broken' });
  await consistently(async () => expect(await ns.list('Release')).toHaveLength(1), { timeout: 3000 });
  const commit = await repo.commit({ 'lib/page.txt': 'changed, ' });
  expect((await released(ns, 'orders', 2)).status.commit).toBe(commit);
  await eventually(async () => expect(await answer(ns, 'orders')).toBe('changed, and read'));
});
