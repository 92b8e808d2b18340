import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dial } from '../control.ts';
import { daemonCommand, type Sandbox, type SandboxState } from '../instance.ts';
import { ENDPOINTS, type LoopbackPorts } from '../network.ts';
import { relay } from '../relay.ts';
import { serveBaseRegistry } from './base-registry.ts';
import type { Cgroup } from './cgroups.ts';
import { serveEgressProxy } from './egress.ts';

// The cgroups are joined from inside the PID namespace, and the cgroup namespace made after that, so that its root
// holds only processes that the node can see and move.
const ENTER_CGROUPS =
  'while [ "$1" != -- ]; do echo 0 > "$1/cgroup.procs"; shift; done; exec unshare --cgroup catatonit "$@"';

/** The one process that stays on the host: it carries connections in and out, and the node dies with it. */
export async function runGateway(sandbox: Sandbox): Promise<void> {
  await serveEgressProxy(sandbox.proxySocket);
  await serveBaseRegistry(sandbox);
  const ports = {} as LoopbackPorts;
  for (const endpoint of ENDPOINTS) {
    ports[endpoint] = await relay({ host: '127.0.0.1', port: 0 }, () => dial(sandbox, '127.0.0.1', ports[endpoint]));
  }
  sandbox.writeJson('ports.json', ports);

  const cgroups = sandbox.readJson<Cgroup[]>('cgroups.json').map(({ dir }) => dir);
  const node = spawn(
    'setpriv',
    [
      ...['--pdeathsig', 'KILL'],
      ...['unshare', '--net', '--pid', '--mount', '--uts', '--ipc', '--fork', '--kill-child', '--mount-proc'],
      ...['sh', '-ec', ENTER_CGROUPS, 'sh', ...cgroups, '--', ...daemonCommand('node', sandbox)],
    ],
    { stdio: 'inherit' },
  );
  await once(node, 'spawn');
  sandbox.writeJson('state.json', { gatewayPid: process.pid, nodePid: node.pid!, ports } satisfies SandboxState);
  await once(node, 'exit');
  process.exit(1);
}
