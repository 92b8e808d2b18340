import type { Ref } from '../../crds/metadata.ts';
import { limits } from '../support/limits.ts';
import { pathOf, type Kube } from './client.ts';
import { kinds } from './kinds.ts';

/** The end of a container's log. It only adds detail to a message, so a log that cannot be read is empty. */
export async function logTail(
  kube: Kube,
  pod: Ref,
  container: string,
  lines: number,
  previous = false,
): Promise<string> {
  let tail = '';
  try {
    const response = await kube.open(pathOf(kinds.pod, pod, 'log'), {
      query: { container, tailLines: String(lines), previous: String(previous) },
    });
    for await (const chunk of response.setEncoding('utf8')) tail = (tail + String(chunk)).slice(-limits.buildLog);
  } catch {
    return tail;
  }
  // A line that was cut could start in the middle of a secret, which masking would then miss.
  return tail.length < limits.buildLog ? tail : tail.slice(tail.indexOf('\n') + 1);
}

/** The newest warning that Kubernetes recorded about an object. */
export async function lastWarning(kube: Kube, { namespace, uid }: Ref & { uid: string }): Promise<string | undefined> {
  const fieldSelector = `involvedObject.uid=${uid},type=Warning`;
  const events = await kube.list<{ message: string }>(kinds.event, namespace, { fieldSelector });
  return events.at(-1)?.message;
}
