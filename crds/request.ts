import { z } from 'zod';
import { keyRef, rules, timeout } from './fields.ts';

const header = z
  .object({
    name: z
      .string()
      .max(256)
      .regex(/^[A-Za-z0-9!#$%&'*+.^_|~-]+$/)
      .describe("The header's name."),
    value: z
      .string()
      .max(8192)
      .regex(/^[^\r\n]*$/)
      .optional()
      .describe("The header's text, on one line."),
    valueFrom: z
      .object({ secretKeyRef: keyRef.describe('A key of a Secret.') })
      .optional()
      .describe('Where the value comes from, instead of `value`.'),
  })
  .meta(rules({ rule: 'has(self.value) != has(self.valueFrom)', message: 'set either value or valueFrom' }));

/** The fields of one call to a function. `spec.invoke`, schedules and Invocations share them. */
export const request = z.object({
  format: z
    .enum(['http', 'cloudevent'])
    .optional()
    .describe('Plain HTTP, or a CloudEvent in binary mode. Default: `invoke` in func.yaml, else `http`.'),
  method: z
    .enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'])
    .default('POST')
    .describe('The HTTP method.'),
  path: z
    .string()
    .max(2048)
    .default('/')
    .describe('The path and query.')
    .meta(
      rules({
        rule: "self.matches('^/[!-~]*$')",
        message: 'must start with / and hold no spaces; percent-encode other characters',
      }),
    ),
  headers: z.array(header).max(32).optional().describe('Headers to send.'),
  data: z
    .string()
    .max(262_144)
    .optional()
    .describe('The body. Default: `{"message":"Hello World"}` for POST, PUT and PATCH, else none.'),
  contentType: z
    .string()
    .max(256)
    .regex(/^[ -~]+$/)
    .default('application/json')
    .describe("The body's media type."),
  eventType: z.string().min(1).max(256).optional().describe("A CloudEvent's type. Default: `boson.fn`."),
  eventSource: z.string().min(1).max(256).optional().describe("A CloudEvent's source. Default: `/boson/fn`."),
  timeout: timeout.default('60s').describe('How long one attempt may take.'),
  expect: z
    .object({
      status: z.int().min(100).max(599).optional().describe('The status code. Default: any from 200 to 299.'),
      bodyContains: z.string().max(4096).optional().describe('Text that the first MiB of the body must hold.'),
    })
    .optional()
    .describe('What counts as a good answer.'),
});
export type Request = z.infer<typeof request>;

export type Format = NonNullable<Request['format']>;

export const answer = z.object({
  statusCode: z.int().optional().describe("The answer's HTTP status."),
  contentType: z.string().optional().describe("The answer's media type."),
  body: z.string().optional().describe("The answer's body, with the values of Secrets in use masked."),
  bodyEncoding: z.enum(['base64']).optional().describe('Set when the body is not UTF-8 text.'),
  bodyTruncated: z.boolean().optional().describe('True when `body` holds only the start of the answer.'),
});
export type Answer = z.infer<typeof answer>;

export const retries = z
  .int()
  .min(0)
  .max(100)
  .default(5)
  .describe('How many more attempts follow a network fault, a timeout, or a status of 408, 425, 429 or 5xx.');
