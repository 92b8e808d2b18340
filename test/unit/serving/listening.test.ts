import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseListeners, type Listener } from '../../../lib/serving/listeners.ts';
import { listeningProblem } from '../../../lib/serving/listening.ts';

fc.configureGlobal({ seed: 7, numRuns: 300 });

const HEADER = '  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n';
const REST = '00000000:00000000 00:00000000 00000000 65532        0 41093 1 0000000000000000 100 0 0 10 0\n';
const LISTEN = 10;

const hex = (value: number, digits: number) => value.toString(16).toUpperCase().padStart(digits, '0');
const zeros = (length: number) => Array<number>(length).fill(0);
const bytes = (length: number) => fc.array(fc.nat(255), { minLength: length, maxLength: length });

/** The kernel prints each 32-bit word of an address as a number. */
function printed(address: number[]): string {
  const words = new DataView(Uint8Array.from(address).buffer);
  return zeros(address.length / 4)
    .map((_, word) => hex(words.getUint32(word * 4, true), 8))
    .join('');
}

const v4 = fc
  .tuple(fc.oneof(fc.constant(127), fc.nat(255)), bytes(3))
  .map(([first, rest]) => ({ bytes: [first, ...rest], loopback: first === 127 }));
const address = fc.oneof(
  v4,
  v4.map((one) => ({ ...one, bytes: [...zeros(10), 255, 255, ...one.bytes] })),
  bytes(15).map((rest) => ({ bytes: [0xfd, ...rest], loopback: false })),
  fc.constantFrom(
    { bytes: zeros(4), loopback: false },
    { bytes: zeros(16), loopback: false },
    { bytes: [...zeros(15), 1], loopback: true },
  ),
);
const port = fc.integer({ min: 1, max: 65535 });
const state = fc.oneof(fc.constant(LISTEN), fc.integer({ min: 1, max: 12 }));

describe('the socket tables', () => {
  test('give every listener and no other socket', () => {
    fc.assert(
      fc.property(fc.array(fc.record({ address, port, state, slot: fc.nat(99_999) })), (sockets) => {
        const rows = sockets.map(({ address: { bytes: own }, port, state, slot }) => {
          const peer = `${printed(zeros(own.length))}:0000`;
          return `${String(slot).padStart(4)}: ${printed(own)}:${hex(port, 4)} ${peer} ${hex(state, 2)} ${REST}`;
        });
        const listening = sockets.filter((one) => one.state === LISTEN);
        expect(parseListeners(HEADER + rows.join('') + HEADER)).toEqual(
          listening.map((one) => ({ port: one.port, loopback: one.address.loopback })),
        );
      }),
    );
  });

  test('give nothing for other text', () => {
    fc.assert(fc.property(fc.string({ unit: 'binary' }), (text) => void expect(parseListeners(text)).toEqual([])));
  });
});

describe('the verdict', () => {
  const open = (port: number) => ({ port, loopback: false });
  const local = (port: number) => ({ port, loopback: true });
  const verdict = (listeners: Listener[], container = {}) =>
    listeningProblem(listeners, {
      spec: { containers: [{ name: 'function', ports: [{ containerPort: 8080 }], ...container }] },
    });

  test('is none while the right port can be reached, whatever else listens', () => {
    const listener = fc.record({ port: fc.oneof(port, fc.constant(8080)), loopback: fc.boolean() });
    fc.assert(
      fc.property(fc.array(listener), (others) => void expect(verdict([...others, open(8080)])).toBeUndefined()),
    );
  });

  test('is loopback even with a startup probe', () => {
    expect(verdict([local(8080), local(8080), open(3000)], { startupProbe: {} })?.reason).toBe('LoopbackOnly');
  });

  test('names the host only when the other port is on loopback too', () => {
    expect(verdict([local(3000)])?.message).toMatch(/port 3000, not on 8080.*0\.0\.0\.0/);
    expect(verdict([local(3000), open(3000)])?.message).toMatch(/deploy\.port to 3000\. If it is only slow/);
  });

  test.each([
    ['no listener', [], {}],
    ['debugger, metrics and ephemeral ports', [local(9229), open(9464), open(41234)], {}],
    ['a startup probe', [open(3000)], { startupProbe: {} }],
    ['a port that a probe names', [open(8081)], { readinessProbe: { httpGet: { port: 8081 } } }],
  ])('is none for %s', (_, listeners, container) => {
    expect(verdict(listeners, container)).toBeUndefined();
  });
});
