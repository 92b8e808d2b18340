/** A stand-in API server, because a real one cannot be told to go silent on one watch. test/faults restarts the real one. */
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { KubeError } from '../../lib/kube/client.ts';
import { Store } from '../../lib/kube/store.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { Informer } from '../../lib/kube/informer.ts';
import { KeyedQueue } from '../../lib/support/keyed-queue.ts';
import { eventually } from '../support/eventually.ts';

const object = (name: string, version: number) =>
  ({ metadata: { namespace: 'n', name, uid: name, resourceVersion: `${version}` } }) as any;

function informed(lists: any[][], watch: (count: number, stream: PassThrough) => void) {
  const calls = { lists: 0, watches: 0 };
  const kube = {
    call: async () => ({
      items: lists[Math.min(calls.lists++, lists.length - 1)],
      metadata: { resourceVersion: `${calls.lists * 10}` },
    }),
    async open(_path: string, { signal }: any) {
      const stream = new PassThrough().on('error', () => {});
      signal.addEventListener('abort', () => stream.destroy(signal.reason));
      watch(++calls.watches, stream);
      return stream;
    },
  };
  const store = new Store(kinds.pod);
  const informer = new Informer(kube as any, store, undefined, { watchSeconds: 0.2, absentSeconds: 1 });
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  void informer.start(stop.signal, () => {});
  return { calls, informer, names: () => store.all().map(({ metadata }) => metadata.name) };
}

test('a silent watch is cut and resumed, without a new list', async () => {
  const { calls, names } = informed([[object('a', 1)]], (count, stream) => {
    if (count === 2) stream.write(`${JSON.stringify({ type: 'ADDED', object: object('b', 11) })}\n`);
  });
  await eventually(() => expect(names()).toEqual(['a', 'b']));
  expect(calls.lists).toBe(1);
});

test('an expired watch lists again, and drops what was deleted meanwhile', async () => {
  const { names } = informed([[object('a', 1), object('b', 2)], [object('b', 2)]], (count, stream) => {
    if (count === 1) stream.write(`${JSON.stringify({ type: 'ERROR', object: { code: 410, message: 'too old' } })}\n`);
  });
  await eventually(() => expect(names()).toEqual(['b']));
});

test('a failing watch reports its fault, and backs off', async () => {
  const times: number[] = [];
  const { informer } = informed([[]], () => {
    times.push(performance.now());
    throw new KubeError(500, 'etcd is down');
  });
  await eventually(() => times.length >= 4);
  expect(informer.fault).toBe('etcd is down');
  expect(times[3] - times[0]).toBeGreaterThan(600);
});

test("a late answer to the operator's own write does not bring back a deleted object", () => {
  const store = new Store(kinds.pod);
  store.receive('', object('a', 5), false);
  store.receive('', object('a', 7), true);
  store.remember(object('a', 6));
  expect(store.all()).toEqual([]);
});

test('a burst of one key is handled once, and a failure is retried', async () => {
  const handled: string[] = [];
  const queue = new KeyedQueue(
    2,
    async (key) => void (handled.push(key) === 1 && (await Promise.reject(new Error('once')))),
    () => {},
  );
  for (const key of ['a', 'a', 'b', 'a']) queue.add(key);
  await eventually(() => expect(handled).toEqual(['a', 'b', 'a']));
});
