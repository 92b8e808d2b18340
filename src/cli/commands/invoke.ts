import { isUtf8 } from 'node:buffer';
import type { InvocationResource } from '../../../crds/invocation.ts';
import type { Answer } from '../../../crds/request.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { firstLine } from '../../../lib/support/text.ts';
import { changes, connect, getFunction, type Cluster } from '../cluster.ts';
import { inputName, readInput } from '../input.ts';
import type { ClusterOptions, OutputOptions, Pair } from '../options.ts';
import { printData } from '../output.ts';

interface InvokeOptions extends ClusterOptions, OutputOptions {
  data?: string;
  file?: string;
  method?: string;
  path?: string;
  header?: Pair[];
  contentType?: string;
  format?: string;
  type?: string;
  source?: string;
  retries: number;
  timeout?: string;
  waitTimeout: string;
  wait: boolean;
}

export async function invoke(name: string, options: InvokeOptions): Promise<void> {
  const cluster = connect(options);
  const { method, path, header: headers, contentType, retries, timeout, waitTimeout, type, source } = options;
  const data = options.file ? await readBody(options.file) : options.data;
  const format = options.format ?? ((type ?? source) ? 'cloudevent' : undefined);
  // An Invocation would wait for a misspelt Function to appear.
  await getFunction(cluster, name);
  const request = { method, path, headers, data, contentType, format, eventType: type, eventSource: source, timeout };
  const created = await cluster.kube.create<InvocationResource>(kinds.invocation, {
    metadata: { namespace: cluster.namespace, generateName: `${name}-` },
    spec: { function: name, ...request, retries, waitTimeout, ttl: options.wait ? '1h' : undefined },
  });
  if (!options.wait) {
    return options.output ? printData(created, options.output) : console.log(`invocation/${created.metadata.name}`);
  }
  const finished = await finish(cluster, created);
  if (options.output) await printData(finished, options.output);
  else printAnswer(finished.status);
  const { phase, message } = finished.status;
  if (phase !== 'Succeeded') throw new Error(`Invocation ${created.metadata.name} is ${phase}: ${firstLine(message)}`);
}

async function readBody(file: string): Promise<string> {
  const bytes = await readInput(file);
  if (!isUtf8(bytes))
    throw new Error(`${inputName(file)} is not UTF-8 text, and an Invocation's data must be; encode it`);
  return bytes.toString();
}

async function finish({ kube }: Cluster, created: InvocationResource): Promise<InvocationResource> {
  let invocation = created;
  let said: string | undefined;
  for await (invocation of changes(kube, kinds.invocation, created)) {
    const { finishedAt, attempts, message, observedGeneration } = invocation.status;
    if (finishedAt) break;
    // A call that goes well says nothing but its answer.
    const isNews = observedGeneration >= 0 && message !== said && message !== `Attempt ${attempts}`;
    if (message && isNews) console.error(firstLine(message));
    said = message;
  }
  return invocation;
}

function printAnswer({ body = '', bodyEncoding, bodyTruncated }: Answer): void {
  process.stdout.write(Buffer.from(body, bodyEncoding));
  // A pipe gets the bytes as they came.
  if (process.stdout.isTTY && body && !body.endsWith('\n')) console.log();
  if (bodyTruncated) console.error('warning: this is only the start of the answer');
}
