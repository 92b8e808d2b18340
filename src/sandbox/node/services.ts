import { daemonCommand, type Sandbox } from '../instance.ts';
import { CLUSTER_CIDR, NODE_IP, PORTS, SERVICE_CIDR } from '../network.ts';
import { openSocket } from '../relay.ts';
import { debianPath, run } from '../tools.ts';

export type ServiceName =
  | 'etcd'
  | 'apiserver'
  | 'controller-manager'
  | 'scheduler'
  | 'containerd'
  | 'kubelet'
  | 'kube-proxy'
  | 'default-kube-proxy'
  | 'second-node'
  | 'dns'
  | 'registry'
  | 'private-registry'
  | 'git'
  | 'ssh'
  | 'npm';

export interface Service {
  /** Runs in the sandbox's folder. */
  command: [string, ...string[]];
  /** It runs only once it has been asked for. */
  isOptional?: boolean;
  /** Throws until the service can be used. */
  probe?: () => Promise<unknown>;
}

function command(program: string, flags: Record<string, string | number | boolean>): Service['command'] {
  return [program, ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)];
}

function listensOn(port: number): Service['probe'] {
  return async () => (await openSocket({ host: NODE_IP, port })).destroy();
}

export function kubeProxyCommand(sandbox: Sandbox): Service['command'] {
  return command('kube-proxy', {
    kubeconfig: sandbox.path('super-admin.conf'),
    'proxy-mode': 'iptables',
    'cluster-cidr': CLUSTER_CIDR,
    'conntrack-max-per-core': 0, // any other value would resize the host's table
  });
}

export function defineServices(sandbox: Sandbox): Record<ServiceName, Service> {
  const kubeconfig = sandbox.path('super-admin.conf');
  const controller = {
    kubeconfig,
    'leader-elect': false,
    'secure-port': 0,
    'kube-api-qps': 500,
    'kube-api-burst': 1000,
  };
  return {
    etcd: { command: command('etcd', { 'data-dir': 'etcd', 'unsafe-no-fsync': true }) },
    apiserver: {
      command: command('kube-apiserver', {
        'etcd-servers': 'http://127.0.0.1:2379',
        'advertise-address': NODE_IP,
        'secure-port': PORTS.apiserver,
        'service-cluster-ip-range': SERVICE_CIDR,
        'authorization-mode': 'Node,RBAC',
        'allow-privileged': true,
        'client-ca-file': 'pki/ca.crt',
        'tls-cert-file': 'pki/apiserver.crt',
        'tls-private-key-file': 'pki/apiserver.key',
        'service-account-issuer': 'https://kubernetes.default.svc',
        'service-account-key-file': 'pki/sa.pub',
        'service-account-signing-key-file': 'pki/sa.key',
        'kubelet-client-certificate': 'pki/apiserver-kubelet-client.crt',
        'kubelet-client-key': 'pki/apiserver-kubelet-client.key',
        'kubelet-preferred-address-types': 'InternalIP',
      }),
      probe: () => run`kubectl --kubeconfig ${kubeconfig} --request-timeout=5s get --raw /readyz`,
    },
    'controller-manager': {
      command: command('kube-controller-manager', {
        ...controller,
        'root-ca-file': 'pki/ca.crt',
        'service-account-private-key-file': 'pki/sa.key',
        'flex-volume-plugin-dir': 'volume-plugins',
      }),
    },
    scheduler: { command: command('kube-scheduler', controller) },
    containerd: { command: command('containerd', { config: 'containerd.toml' }) },
    kubelet: {
      command: command('kubelet', {
        kubeconfig,
        config: sandbox.path('kubelet.json'),
        'root-dir': sandbox.path('kubelet'),
        'cert-dir': sandbox.path('kubelet/pki'),
        'node-ip': NODE_IP,
      }),
    },
    // By default it waits up to a second between changes, which would blur each timing.
    'kube-proxy': { command: [...kubeProxyCommand(sandbox), '--iptables-min-sync-period=0s'] },
    'default-kube-proxy': { command: kubeProxyCommand(sandbox), isOptional: true },
    'second-node': {
      command: [
        'sh',
        '-c',
        'exec 3</proc/self/ns/net; exec "$@"',
        'sh',
        'unshare',
        '--net',
        '--pid',
        '--mount',
        '--uts',
        '--fork',
        '--kill-child',
        '--mount-proc',
        'catatonit',
        '--',
        ...daemonCommand('second-node', sandbox),
      ],
      isOptional: true,
    },
    dns: { command: ['coredns', '-conf', 'Corefile'], probe: listensOn(PORTS.dns) },
    registry: { command: ['docker-registry', 'serve', 'registry.json'], probe: listensOn(PORTS.registry) },
    'private-registry': {
      command: ['docker-registry', 'serve', 'private-registry.json'],
      probe: listensOn(PORTS.privateRegistry),
    },
    git: { command: daemonCommand('git', sandbox), probe: listensOn(PORTS.privateGit) },
    ssh: {
      command: [debianPath('usr/sbin/sshd'), '-D', '-e', '-f', sandbox.path('sshd_config')],
      probe: listensOn(PORTS.ssh),
    },
    npm: { command: daemonCommand('npm', sandbox), probe: listensOn(PORTS.privateNpm) },
  };
}
