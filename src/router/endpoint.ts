import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { connect, isIPv6 } from 'node:net';
import { Pool } from 'undici';
import { isOver, isReady } from '../../lib/kube/pods.ts';
import { DRAINING_ANNOTATION } from '../../lib/router/protocol.ts';
import type { RoutedPod } from './pod.ts';

export const CONNECT_MILLISECONDS = 2000;
/** How long this router's own probe counts while the kubelet has not agreed. */
const PROBE_LASTS_MILLISECONDS = 5000;
const REST_MILLISECONDS = 250;

/** One pod as a place to send requests. */
export class Endpoint {
  readonly host: string;
  readonly port: number;
  open = 0;
  isDraining = false;
  #pod: RoutedPod;
  #isReady = false;
  #wasReady = false;
  #isGone = false;
  #probedUntil = 0;
  #restsUntil = 0;
  #isProbing = false;
  #pool?: Pool;

  constructor(pod: RoutedPod, host: string, port: number) {
    this.host = host;
    this.port = port;
    this.#pod = pod;
  }

  /** Some servers close an idle connection after two seconds, without saying so first. */
  get pool(): Pool {
    const origin = `http://${isIPv6(this.host) ? `[${this.host}]` : this.host}:${this.port}`;
    const timeouts = {
      connectTimeout: CONNECT_MILLISECONDS,
      keepAliveTimeout: 1000,
      headersTimeout: 0,
      bodyTimeout: 0,
    };
    return (this.#pool ??= new Pool(origin, { ...timeouts, allowH2: false, maxHeaderSize: 64 * 1024 }));
  }

  update(pod: RoutedPod | undefined): void {
    this.#pod = pod ?? this.#pod;
    this.#isGone = !pod || isOver(pod);
    this.#isReady = !this.#isGone && isReady(this.#pod);
    this.#wasReady ||= this.#isReady;
    this.isDraining = Object.entries(DRAINING_ANNOTATION).every(
      ([key, value]) => pod?.metadata.annotations?.[key] === value,
    );
  }

  isUsable(now: number): boolean {
    return now >= this.#restsUntil && (this.#isReady || (!this.#isGone && !this.#wasReady && now < this.#probedUntil));
  }

  /** After a refused connection, the other pods get the requests for a moment. */
  rest(now: number): void {
    this.#restsUntil = now + REST_MILLISECONDS;
    this.#probedUntil = 0;
  }

  /** Runs a new pod's readiness probe, which the kubelet does only once a second. */
  async probe(): Promise<boolean> {
    const { httpGet, tcpSocket } = this.#pod.probe ?? {};
    if (this.#isProbing || this.#isGone || this.#wasReady || !(httpGet ?? tcpSocket)) return false;
    const port = Number((httpGet ?? tcpSocket)?.port) || this.port;
    const headers = Object.fromEntries(httpGet?.httpHeaders?.map(({ name, value }) => [name, value]) ?? []);
    const signal = AbortSignal.timeout(1000);
    this.#isProbing = true;
    let attempt;
    try {
      attempt = httpGet
        ? get({ host: this.host, port, path: httpGet.path, headers, agent: false })
        : connect({ host: this.host, port });
      const [answer] = (await once(attempt, httpGet ? 'response' : 'connect', { signal })) as [IncomingMessage?];
      if ((answer?.statusCode ?? 200) >= 400) return false;
      this.#probedUntil = performance.now() + PROBE_LASTS_MILLISECONDS;
      return true;
    } catch {
      return false;
    } finally {
      attempt?.on('error', () => undefined);
      attempt?.destroy();
      this.#isProbing = false;
    }
  }

  close(): void {
    void this.#pool?.close().catch(() => undefined);
  }
}
