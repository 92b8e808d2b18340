import { once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { PortForward } from '@kubernetes/client-node/dist/portforward.js';
import { KubeError, type Kube } from '../../../lib/kube/client.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { connect, getFunction } from '../cluster.ts';
import { explain } from '../errors.ts';
import type { ClusterOptions } from '../options.ts';
import { started, type Pod } from '../pod-log.ts';

const UI_PORT = 8233;

interface UiOptions extends ClusterOptions {
  port?: number;
  operatorNamespace: string;
}

export async function ui(name: string | undefined, options: UiOptions): Promise<void> {
  const cluster = connect(options);
  const { kube } = cluster;
  const status = name === undefined ? undefined : (await getFunction(cluster, name)).status;
  if (status && !status.workflowId) throw new Error(`${name} has no workflow yet; check that the operator is running`);
  // Whoever may not see the operator can still follow the link.
  const pod = await temporalPod(kube, options.operatorNamespace).catch((error: unknown) => {
    if (!status?.workflowUrl || !(error instanceof KubeError)) throw error;
  });
  if (!pod && status?.workflowUrl) return console.log(status.workflowUrl);
  if (!pod) {
    throw new Error(
      `no embedded Temporal runs in namespace "${options.operatorNamespace}"; pass --operator-namespace, ` +
        `or open your own Temporal's UI${status ? ` and find the workflow ${status.workflowId}` : ''}`,
    );
  }
  await requireForwarding(kube, options.operatorNamespace);
  const server = createServer((socket) => void forward(kube, options.operatorNamespace, socket));
  const port = await listen(server, options.port);
  const page = status?.workflowId ? `/${encodeURIComponent(status.workflowId)}` : '';
  console.log(`http://127.0.0.1:${port}/namespaces/default/workflows${page}`);
  console.error("Forwarding the Temporal UI. A Function's state is on its User Metadata tab. Press Ctrl-C to stop.");
}

async function temporalPod(kube: Kube, namespace: string): Promise<Pod | undefined> {
  const pods = await kube.list<Pod>(kinds.pod, namespace, { labelSelector: 'app.kubernetes.io/name=funcflow' });
  return pods.find((pod) => !pod.metadata.deletionTimestamp && started(pod, 'temporal'));
}

/** Otherwise a missing permission would show only as a blank page. */
async function requireForwarding(kube: Kube, namespace: string): Promise<void> {
  const resourceAttributes = { namespace, verb: 'get', resource: 'pods', subresource: 'portforward' };
  const review = await kube.call<{ status: { allowed: boolean } }>(
    '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    { method: 'POST', body: { spec: { resourceAttributes } } },
  );
  if (!review.status.allowed) throw new KubeError(403, `you may not use pods/portforward in namespace "${namespace}"`);
}

async function listen(server: Server, port?: number): Promise<number> {
  try {
    // The embedded Temporal has no authentication, so it stays off the network.
    await once(server.listen(port ?? UI_PORT, '127.0.0.1'), 'listening');
  } catch (cause) {
    if (port === undefined) return listen(server, 0);
    throw new Error(`cannot listen on port ${port}; choose another with --port`, { cause });
  }
  return (server.address() as AddressInfo).port;
}

/** Each connection finds the pod anew, so the page outlives a restart of the operator. */
async function forward(kube: Kube, namespace: string, socket: Socket): Promise<void> {
  socket.on('error', () => socket.destroy());
  try {
    const pod = await temporalPod(kube, namespace);
    if (!pod) throw new Error("the operator's pod is not running");
    const opened = await new PortForward(kube.config).portForward(
      namespace,
      pod.metadata.name,
      [UI_PORT],
      socket,
      null,
      socket,
    );
    const tunnel = typeof opened === 'function' ? opened() : opened;
    tunnel?.on('close', () => socket.end());
    socket.on('close', () => tunnel?.close());
  } catch (error) {
    console.error(`warning: ${explain(error)}`);
    socket.destroy();
  }
}
