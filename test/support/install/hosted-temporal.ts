import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { IMAGES, run, sandbox, type Namespace } from '../index.ts';

const SERVER_NAME = 'temporal.test';

/** A new authority, and a certificate from it for each side. */
async function certificates() {
  const cwd = mkdtempSync(sandbox.path('certificates-'));
  const issue = async (name: string, options: string) => {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
    await run(`openssl req -x509 -days 1 -subj /CN=${name} ${key} -out ${name}.crt ${options}`.split(' '), { cwd });
    const read = (file: string) => readFileSync(join(cwd, file), 'utf8');
    return { 'tls.crt': read(`${name}.crt`), 'tls.key': read(`${name}.key`), 'ca.crt': read('ca.crt') };
  };
  await issue('ca', '-addext keyUsage=keyCertSign');
  const signed = '-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE';
  return {
    server: await issue('server', `${signed} -addext subjectAltName=DNS:${SERVER_NAME}`),
    client: await issue('client', `${signed} -addext extendedKeyUsage=clientAuth`),
  };
}

/** Starts a Temporal that can be reached only with mutual TLS and an API key. */
export async function startHostedTemporal(ns: Namespace) {
  const { server, client } = await certificates();
  const apiKey = randomUUID();
  const gate = readFileSync(new URL('grpc-gate.js', import.meta.url), 'utf8');
  const labels = { app: 'temporal' };
  await ns.applySecret('gate', { ...server, apiKey, 'gate.mjs': gate });
  await ns.apply({
    kind: 'Service',
    metadata: { name: 'hosted' },
    spec: { selector: labels, ports: [{ port: 7443 }] },
  });
  await ns.apply({
    kind: 'Pod',
    metadata: { name: 'temporal', labels },
    spec: {
      containers: [
        {
          name: 'temporal',
          image: IMAGES.temporal,
          args: [
            ...['server', 'start-dev', '--headless', '--namespace=fleet'],
            '--dynamic-config-value=history.transferProcessorMaxPollRPS=1000',
          ],
        },
        {
          name: 'gate',
          image: IMAGES.node,
          command: ['node', '/gate/gate.mjs'],
          volumeMounts: [{ name: 'gate', mountPath: '/gate' }],
        },
      ],
      volumes: [{ name: 'gate', secret: { secretName: 'gate' } }],
    },
  });

  return {
    /** Puts the credentials in a namespace, and returns the chart's `temporal` values that use them. */
    async admit(home: Namespace) {
      await home.applySecret('temporal', { ...client, apiKey });
      return {
        address: `hosted.${ns.name}.svc:7443`,
        namespace: 'fleet',
        apiKey: { existingSecret: 'temporal' },
        tls: { serverName: SERVER_NAME, caSecret: 'temporal', clientSecret: 'temporal' },
      };
    },
    async cli(...args: string[]) {
      const command = ['temporal', ...args, '--namespace=fleet', '--output=json'];
      return JSON.parse(await ns.kubectl('exec', 'temporal', '--container=temporal', '--', ...command));
    },
  };
}
