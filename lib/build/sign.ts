import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { labels } from '../kube/names.ts';
import { keychainFor } from '../registry/keychain.ts';
import { messageOf, terminal } from '../support/errors.ts';
import type { Step } from '../support/step.ts';
import type { BuildServices } from './services.ts';

interface SigningKey {
  source: string;
  key?: string;
  password?: string;
}

async function signingKey(
  { inputs, settings: { signingDir } }: BuildServices,
  { fn }: Pick<Step, 'fn'>,
): Promise<SigningKey | undefined> {
  const name = fn.spec.build.signingSecretRef?.name;
  if (name) {
    const data = await inputs.requiredSecret(fn.metadata.namespace, name);
    return { source: `the Secret "${name}"`, key: data['cosign.key'], password: data['cosign.password'] };
  }
  // A policy that admits what the operator has signed must not admit any branch.
  if (!signingDir || fn.metadata.labels?.[labels.previewOf]) return undefined;
  const read = (file: string): Promise<string | undefined> =>
    readFile(join(signingDir, file), 'utf8').catch(() => undefined);
  return {
    source: "the operator's signingSecret",
    key: await read('cosign.key'),
    password: await read('cosign.password'),
  };
}

/**
 * Runs a cosign command that signs, and returns false if there is no key. Nothing goes to the public transparency log,
 * which would publish the image's name.
 */
export async function signWith(
  services: BuildServices,
  step: Pick<Step, 'fn' | 'signal'>,
  image: string,
  command: string[],
): Promise<boolean> {
  const signer = await signingKey(services, step);
  if (!signer) return false;
  const { registry } = services;
  const args = [
    ...command,
    '--yes',
    '--key=env://SIGNING_KEY',
    '--tlog-upload=false',
    '--use-signing-config=false',
    '--new-bundle-format=false',
  ];
  if (registry.isInsecure(image)) args.push('--allow-insecure-registry', '--allow-http-registry');
  const env = { SIGNING_KEY: signer.key ?? '', COSIGN_PASSWORD: signer.password ?? '' };
  try {
    await registry.run(await keychainFor(services, step.fn), {
      program: 'cosign',
      args: [...args, image],
      images: [image],
      env,
      signal: step.signal,
    });
    return true;
  } catch (error) {
    if (!/reading key|decrypt|pem block/i.test(messageOf(error))) throw error;
    throw terminal(
      'SigningFailed',
      `cosign cannot read its key; put a matching cosign.key and cosign.password in ${signer.source}`,
    );
  }
}
