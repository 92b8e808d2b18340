// Addresses inside the sandbox. Each sandbox has a network namespace of its own, so all share them.

/** The node, which is also the pods' gateway and the home of every server that the sandbox runs. */
export const NODE_IP = '10.244.0.1';
export const POD_CIDR = '10.244.0.0/22';
/** A node that tests can add. It has a link to the first, and pods of its own. */
export const SECOND_NODE = { name: 'second', ip: '10.244.5.2', gateway: '10.244.5.1', podCidr: '10.244.4.0/24' };
export const CLUSTER_CIDR = '10.244.0.0/21';
export const SERVICE_CIDR = '10.96.0.0/16';

export const PORTS = {
  ssh: 22,
  dns: 53,
  git: 80,
  privateGit: 443,
  proxy: 3128,
  privateNpm: 4873,
  registry: 5000,
  baseRegistry: 5001,
  privateRegistry: 5443,
  apiserver: 6443,
} as const;

export const REGISTRY = `${NODE_IP}:${PORTS.registry}`;
/** Stands in for the public registries: it makes a base image when that is first asked for. */
export const BASE_REGISTRY = `${NODE_IP}:${PORTS.baseRegistry}`;
export const PRIVATE_REGISTRY = `${NODE_IP}:${PORTS.privateRegistry}`;
export const PRIVATE_NPM_URL = `https://${NODE_IP}:${PORTS.privateNpm}/`;
export const PROXY_URL = `http://${NODE_IP}:${PORTS.proxy}`;

// Not every client understands ranges, so the node and the API server's Service are also listed alone.
export const NO_PROXY = `localhost,127.0.0.1,${NODE_IP},10.96.0.1,${CLUSTER_CIDR},${SERVICE_CIDR},.svc,.cluster.local`;

export const OPERATOR_NAMESPACE = 'funcflow-system';

/** What the host reaches, each on a loopback port. The same ports work inside the sandbox. */
export const ENDPOINTS = ['apiserver', 'temporal', 'temporalUi', 'git', 'registry', 'privateRegistry'] as const;
export type LoopbackPorts = Record<(typeof ENDPOINTS)[number], number>;
