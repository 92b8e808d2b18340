interface Fault extends Error {
  code?: string | number;
  syscall?: string;
  address?: string;
  hostname?: string;
  port?: number;
}

const CHECK_CLUSTER = 'check that it is running, and --kubeconfig and --context';

/** Says what went wrong and what to do about it, without a stack. */
export function explain(error: unknown): string {
  if (error instanceof AggregateError) return explain(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  const { code, syscall, address, hostname, port, message, cause } = error as Fault;
  if (syscall === 'connect' || syscall === 'getaddrinfo') {
    return `cannot reach the cluster at ${hostname ?? `${address}:${port}`} (${code}); ${CHECK_CLUSTER}`;
  }
  if (cause instanceof Error && cause.name === 'TimeoutError') return `the cluster did not answer; ${CHECK_CLUSTER}`;
  if (code === 401) return 'the cluster refused the credentials in the kubeconfig; log in again';
  if (code === 403) return `${message}; ask an administrator for a role that allows it`;
  if (code === 404 && /page not found|could not find the requested resource/.test(message)) {
    return 'Funcflow is not installed on this cluster; install it, or choose another cluster with --context';
  }
  if (code === 'ENOENT' && syscall === 'open') return `${(error as NodeJS.ErrnoException).path} does not exist`;
  return message;
}
