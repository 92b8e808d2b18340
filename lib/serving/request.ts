import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { CloudEvent, HTTP } from 'cloudevents';
import type { Answer, Format, Request } from '../../crds/request.ts';
import type { Inputs } from '../kube/inputs.ts';
import { milliseconds } from '../support/duration.ts';
import { messageOf, terminal } from '../support/errors.ts';
import { guardedLookup } from '../support/guard.ts';
import { limits } from '../support/limits.ts';
import { cut, type Mask } from '../support/text.ts';

export interface Destination {
  /** Always one of the Function's own pods or its own Service, never anything from the request. */
  host: string;
  port: number;
  /** The Host header. */
  authority: string;
  /** A gateway that many functions share picks one by the Host header, so the request may not set it. */
  shared?: boolean;
  format?: Format;
}

export interface CallResult {
  answer?: Answer;
  failure?: string;
  retryable?: boolean;
  /** Milliseconds. */
  retryAfter?: number;
}

export interface Call {
  request: Request;
  headers: Record<string, string>;
  /** The same on every attempt. */
  idempotencyKey: string;
  mask: Mask;
  keepBytes: number;
  /** Past its timeout the call has failed, but lasts until the function answers, since only that shows its work is over. */
  waitsOut?: boolean;
  signal: AbortSignal;
}

const LONGEST_RETRY_AFTER = 3_600_000;
const LONGEST_OVERRUN = 6 * 3_600_000;

export async function headersOf(inputs: Inputs, namespace: string, request: Request): Promise<Record<string, string>> {
  const headers: Record<string, string> = {};
  for (const { name, value, valueFrom } of request.headers ?? []) {
    const ref = valueFrom?.secretKeyRef;
    const text = ref ? (await inputs.secret(namespace, ref.name))?.[ref.key]?.trim() : value;
    if (text === undefined && ref?.optional) continue;
    if (text === undefined || /[^\t\x20-\x7e\x80-\xff]/.test(text)) {
      const source = ref ? `the key "${ref.key}" in the Secret "${ref.name}"` : 'a value';
      throw terminal('InvalidHeader', `the header ${name} needs ${source}, as one line of Latin-1 text`);
    }
    // The body's framing is the operator's to set.
    if (!/^(content-length|transfer-encoding|connection|upgrade)$/i.test(name)) headers[name.toLowerCase()] = text;
  }
  return headers;
}

export function retryAfterOf(header: string | undefined, now: number): number | undefined {
  const wait = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - now;
  return wait > 0 ? Math.min(wait, LONGEST_RETRY_AFTER) : undefined;
}

/** Fits a body into a status: masked first, then cut, and encoded if it is not text. */
export function keptBody(body: Buffer, complete: boolean, mask: Mask, keepBytes: number): Answer {
  const decode = (bytes: Buffer): string =>
    new TextDecoder('utf8', { ignoreBOM: true }).decode(bytes, { stream: true });
  const isText = !body.includes(0) && (complete ? isUtf8(body) : !decode(body).includes('\uFFFD'));
  const encoding = isText ? 'utf8' : 'latin1';
  const masked = Buffer.from(mask(body.toString(encoding)), encoding);
  const kept = masked.subarray(0, keepBytes);
  return {
    body: isText ? decode(kept) : kept.toString('base64'),
    bodyEncoding: isText ? undefined : 'base64',
    bodyTruncated: !complete || masked.length > keepBytes || undefined,
  };
}

async function exchange(
  to: Destination,
  { request, headers, idempotencyKey }: Call,
  signal: AbortSignal,
): Promise<{ response: IncomingMessage; body: Buffer; complete: boolean }> {
  const { method, path, contentType, eventType = 'boson.fn', eventSource = '/boson/fn' } = request;
  const data = request.data ?? (['POST', 'PUT', 'PATCH'].includes(method) ? '{"message":"Hello World"}' : undefined);
  const asEvent = (request.format ?? to.format) === 'cloudevent';
  const event = asEvent
    ? HTTP.binary(new CloudEvent({ id: idempotencyKey, type: eventType, source: eventSource }, false)).headers
    : {};
  const content = data === undefined ? {} : { 'content-type': contentType, 'content-length': Buffer.byteLength(data) };
  const all = {
    host: to.authority,
    'user-agent': 'funcflow',
    'idempotency-key': idempotencyKey,
    ...event,
    ...content,
    ...headers,
    ...(to.shared && { host: to.authority }),
  };
  // A tenant can make its Service's name an alias of any other name.
  const route = { host: to.host, port: to.port, lookup: guardedLookup, agent: false };
  // Node follows no redirect, so a function cannot send the operator elsewhere.
  const outgoing = httpRequest({ ...route, method, path, headers: all, signal }).end(data);
  const [response] = (await once(outgoing, 'response', { signal })) as [IncomingMessage];
  outgoing.on('error', (error) => response.destroy(error));
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((size += chunk.length) > limits.answerRead) break;
  }
  return { response, body: Buffer.concat(chunks), complete: size <= limits.answerRead };
}

/** Makes one call and judges the answer. */
export async function send(to: Destination, call: Call): Promise<CallResult> {
  const { request, mask } = call;
  const [started, allowed] = [Date.now(), milliseconds(request.timeout)];
  const timeout = AbortSignal.timeout(allowed + (call.waitsOut ? LONGEST_OVERRUN : 0));
  const result = await exchange(to, call, AbortSignal.any([call.signal, timeout])).catch((error: unknown) => {
    call.signal.throwIfAborted();
    return timeout.aborted ? `gave no answer within ${request.timeout}` : `gave no answer: ${messageOf(error)}`;
  });
  if (typeof result === 'string') return { failure: `the function ${result}`, retryable: true };

  const { response, body, complete } = result;
  const { statusCode = 0, headers } = response;
  const contentType = headers['content-type'] && cut(mask(headers['content-type']), 256);
  const answer = { statusCode, contentType, ...keptBody(body, complete, mask, call.keepBytes) };
  const took = Date.now() - started;
  if (call.waitsOut && took > allowed) {
    const failure = `the function gave no answer within ${request.timeout}, and answered ${statusCode} after ${Math.round(took / 1000)}s; raise the schedule's timeout`;
    return { answer, failure, retryable: statusCode >= 500 };
  }
  const { status, bodyContains = '' } = request.expect ?? {};
  if (status ? statusCode !== status : statusCode > 299) {
    const retryable = statusCode >= 500 || [408, 425, 429].includes(statusCode);
    const failure = `the function answered ${statusCode}${status ? `, not ${status}` : ''}`;
    return { answer, failure, retryable, retryAfter: retryAfterOf(headers['retry-after'], Date.now()) };
  }
  return body.includes(bodyContains)
    ? { answer }
    : { answer, failure: mask(`the answer does not contain "${cut(bodyContains, 100)}"`) };
}
