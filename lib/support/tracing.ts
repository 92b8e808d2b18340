// OpenTelemetry. A span's ids follow from the resource that it is about, so a trace goes on through a restart.
import { hash, randomUUID } from 'node:crypto';

export interface SpanIds {
  traceId: string;
  spanId: string;
}

export interface SpanRecord extends SpanIds {
  name: string;
  parentId?: string;
  /** In milliseconds since 1970. */
  start: number;
  end: number;
  attributes?: Record<string, string | number | undefined>;
  error?: string;
}

interface Exporter {
  add(span: SpanRecord): void;
  flush(): Promise<void>;
}

export function spanIds(subject: string, name: string, traceId = hash('sha256', subject).slice(0, 32)): SpanIds {
  return { traceId, spanId: hash('sha256', `${subject} ${name}`).slice(0, 16) };
}

export function parseTraceparent(text = ''): SpanIds | undefined {
  const [, traceId, spanId] = /^00-([\da-f]{32})-([\da-f]{16})-[\da-f]{2}$/.exec(text) ?? [];
  return traceId && spanId ? { traceId, spanId } : undefined;
}

/** Without an exporter it does nothing. */
export class Tracing {
  readonly #exporter?: Exporter;

  constructor(exporter?: Exporter) {
    this.#exporter = exporter;
  }

  /** The header that makes a call a child of that span. */
  headersFor({ traceId, spanId }: SpanIds): { traceparent?: string } {
    return this.#exporter ? { traceparent: `00-${traceId}-${spanId}-01` } : {};
  }

  record(span: SpanRecord): void {
    this.#exporter?.add(span);
  }

  /** Starts a span now, in a new trace unless it has a parent. */
  begin(name: string, parent?: SpanIds): { traceparent?: string; end(more?: Partial<SpanRecord>): void } | undefined {
    if (!this.#exporter) return undefined;
    const ids = spanIds(randomUUID(), name, parent?.traceId);
    const start = Date.now();
    return {
      ...this.headersFor(ids),
      end: (more) => this.record({ ...ids, name, parentId: parent?.spanId, start, end: Date.now(), ...more }),
    };
  }

  async flush(): Promise<void> {
    await this.#exporter?.flush().catch(() => undefined);
  }
}

/** The exporter reads the usual OTEL_EXPORTER_OTLP_ variables. It is loaded only here, since most installs have none. */
export async function startTracing(cluster: string): Promise<Tracing> {
  const { ROOT_CONTEXT, SpanStatusCode, trace } = await import('@opentelemetry/api');
  const { OTLPTraceExporter } = await import('@opentelemetry/exporter-trace-otlp-http');
  const { resourceFromAttributes } = await import('@opentelemetry/resources');
  const { BatchSpanProcessor, TracerProvider } = await import('@opentelemetry/sdk-trace');
  let next: SpanIds;
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'funcflow', 'k8s.cluster.name': cluster }),
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
    spanProcessors: [new BatchSpanProcessor({ exporter: new OTLPTraceExporter() })],
  });
  const tracer = provider.getTracer('funcflow');
  return new Tracing({
    add({ traceId, spanId, parentId, name, start, end, attributes, error }) {
      next = { traceId, spanId };
      const parent = parentId
        ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags: 1 })
        : ROOT_CONTEXT;
      const span = tracer.startSpan(name, { startTime: new Date(start), attributes }, parent);
      if (error) span.setStatus({ code: SpanStatusCode.ERROR, message: error });
      span.end(new Date(end));
    },
    flush: () => provider.forceFlush(),
  });
}
