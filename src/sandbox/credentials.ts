import { existsSync, readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import type { Sandbox } from './instance.ts';

/** The one package of the private npm registry. Its module exports `message`. */
export const PRIVATE_PACKAGE = { name: '@sandbox/private', version: '1.0.0', message: 'from the private registry' };

/** What the sandbox's private servers demand. Each sandbox makes its own. */
export interface Credentials {
  /** The PEM certificate of the authority that signed the private servers' certificate. */
  ca: string;
  git: { username: string; password: string; bearerToken: string };
  ssh: { identity: string; knownHosts: string };
  registry: { username: string; password: string };
  npmToken: string;
  webhookSecret: string;
}

export function readCredentials(sandbox: Sandbox): Credentials {
  return sandbox.readJson<Credentials>('private/credentials.json');
}

/** The authorities that the host trusts, which a company proxy may depend on, and the sandbox's own. */
export function caBundle(sandbox: Sandbox): string {
  const file = process.env.SSL_CERT_FILE || '/etc/ssl/certs/ca-certificates.crt';
  const host = existsSync(file) ? readFileSync(file, 'utf8') : rootCertificates.join('\n');
  return `${host.trim()}\n${readCredentials(sandbox).ca}`;
}
