import { defaultPayloadConverter, type Payload, type PayloadConverter } from '@temporalio/common';

/**
 * The SDK decodes a signal's payload before any handler runs, and one that it cannot decode would fail
 * the workflow task for ever. Here it reaches the handler as it came, and is ignored like any other payload.
 */
export const payloadConverter: PayloadConverter = {
  toPayload: (value) => defaultPayloadConverter.toPayload(value),
  fromPayload<T>(payload: Payload): T {
    try {
      return defaultPayloadConverter.fromPayload<T>(payload);
    } catch {
      return { undecodable: payload } as T;
    }
  },
};
