import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { stringify as toToml } from 'smol-toml';
import { KUBERNETES_VERSION } from '../../bootstrap/toolchain.js';
import { IMAGES } from '../images/names.ts';
import type { Sandbox } from '../instance.ts';
import {
  BASE_REGISTRY,
  NODE_IP,
  POD_CIDR,
  PORTS,
  PRIVATE_REGISTRY,
  REGISTRY,
  SERVICE_CIDR,
  type LoopbackPorts,
} from '../network.ts';
import { debianPath, run } from '../tools.ts';

/** Writes a file in the sandbox's folder. An object is written as JSON, which is also YAML. */
export function writeConfig(sandbox: Sandbox, file: string, content: string | object): void {
  mkdirSync(dirname(sandbox.path(file)), { recursive: true });
  writeFileSync(sandbox.path(file), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
}

export async function configureCluster(sandbox: Sandbox, ports: LoopbackPorts): Promise<void> {
  await createCertificates(sandbox, ports);
  configureContainerd(sandbox);
  configureKubelet(sandbox);
  const corefile = [
    ...[
      'cluster.local {',
      'errors',
      'kubernetes {',
      `kubeconfig ${sandbox.path('super-admin.conf')}`,
      'ttl 1',
      '}',
      '}',
    ],
    // Other names are resolved by the proxy. A quick refusal keeps search lists from stalling.
    ...['. {', 'template ANY ANY {', 'rcode NXDOMAIN', '}', '}'],
  ];
  writeConfig(sandbox, 'Corefile', `${corefile.join('\n')}\n`);
}

async function createCertificates(sandbox: Sandbox, ports: LoopbackPorts): Promise<void> {
  const common = [
    `--cert-dir=${sandbox.path('pki')}`,
    `--apiserver-advertise-address=${NODE_IP}`,
    `--kubernetes-version=v${KUBERNETES_VERSION}`,
  ];
  await run`kubeadm init phase certs all ${common} --service-cidr=${SERVICE_CIDR} --apiserver-cert-extra-sans=127.0.0.1`;
  await run`kubeadm init phase kubeconfig super-admin ${common} --kubeconfig-dir=${sandbox.dir}`;
  const inside = readFileSync(sandbox.path('super-admin.conf'), 'utf8');
  const outside = inside.replace(`${NODE_IP}:${PORTS.apiserver}`, `127.0.0.1:${ports.apiserver}`);
  writeFileSync(sandbox.kubeconfig, outside, { mode: 0o600 });
}

function configureContainerd(sandbox: Sandbox): void {
  const cri = {
    sandbox_image: IMAGES.pause,
    // A nested host may refuse a lower OOM score, and may lack AppArmor and huge pages.
    restrict_oom_score_adj: true,
    disable_apparmor: true,
    disable_hugetlb_controller: true,
    cni: { bin_dir: debianPath('usr/lib/cni'), conf_dir: sandbox.path('cni') },
    registry: { config_path: sandbox.path('registry-hosts') },
  };
  const plugins = { 'io.containerd.grpc.v1.cri': cri, 'io.containerd.internal.v1.opt': { path: sandbox.path('opt') } };
  writeConfig(sandbox, 'containerd.toml', toToml({ version: 2, root: sandbox.path('containerd'), plugins }));

  const trust = (registry: string, server: string, options: object): void =>
    writeConfig(sandbox, `registry-hosts/${registry}/hosts.toml`, toToml({ server, host: { [server]: options } }));
  for (const registry of [REGISTRY, BASE_REGISTRY]) trust(registry, `http://${registry}`, {});
  trust(PRIVATE_REGISTRY, `https://${PRIVATE_REGISTRY}`, { ca: sandbox.path('private/ca.crt') });

  writeConfig(sandbox, 'cni/pods.conflist', podNetwork(POD_CIDR));
}

export function podNetwork(subnet: string): object {
  const ipam = { type: 'host-local', subnet, routes: [{ dst: '0.0.0.0/0' }] };
  return {
    cniVersion: '0.4.0',
    name: 'pods',
    plugins: [{ type: 'bridge', bridge: 'pods', isGateway: true, hairpinMode: true, ipam }],
  };
}

function configureKubelet(sandbox: Sandbox): void {
  writeConfig(sandbox, 'kubelet.json', {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: {
      x509: { clientCAFile: sandbox.path('pki/ca.crt') },
      anonymous: { enabled: false },
      webhook: { enabled: false },
    },
    authorization: { mode: 'AlwaysAllow' },
    containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
    cgroupDriver: 'cgroupfs',
    clusterDNS: [NODE_IP],
    clusterDomain: 'cluster.local',
    resolvConf: '',
    volumePluginDir: sandbox.path('volume-plugins'),
    maxPods: 500,
    registryPullQPS: 0,
    serializeImagePulls: false,
    kubeAPIQPS: 200,
    kubeAPIBurst: 400,
    // The host's swap and free space are not the sandbox's to police.
    failSwapOn: false,
    imageGCHighThresholdPercent: 100,
    evictionHard: { 'nodefs.available': '0%', 'imagefs.available': '0%' },
    // Lets the kubelet carry on when a nested host refuses its OOM score or rlimits.
    featureGates: { KubeletInUserNamespace: true },
  });
}
