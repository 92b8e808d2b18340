import type { Backend } from './backend.ts';
import type { Endpoint } from './endpoint.ts';

/** One client's request, from its arrival until its answer has ended. */
export interface Exchange {
  readonly arrived: number;
  /** True once the client has left. */
  readonly isAbandoned: boolean;
  /** Passes it to a pod. If that takes no connection, nothing was sent, and it comes back through `retry`. */
  send(backend: Backend, endpoint: Endpoint): void;
  refuse(status: number, message: string): void;
}

export interface Owner {
  retry(exchange: Exchange): void;
  /** True when clients should come back on a new connection. */
  readonly isClosing: boolean;
}

export function isConnectError(error: Error): boolean {
  const { syscall, code } = error as NodeJS.ErrnoException;
  return syscall === 'connect' || code === 'UND_ERR_CONNECT_TIMEOUT';
}
