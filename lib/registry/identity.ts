// A login for the operator's registry from its pod's cloud identity. krane knows those of AWS, Google and Azure.
import { execa } from 'execa';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { transient } from '../support/errors.ts';
import { lastLines } from '../support/text.ts';

/** Google may hand out a token that has five minutes left. */
const RENEW_MILLISECONDS = 2 * 60_000;

const answer = z.object({ Username: z.string(), Secret: z.string() });

type Login = { username: string; password: string } | { identitytoken: string };

async function ask(host: string): Promise<Login> {
  const { failed, stdout, stderr } = await execa('krane', ['auth', 'get', host], { reject: false, timeout: 30_000 });
  if (failed)
    throw transient(
      'AuthenticationFailed',
      `the operator's pod has no cloud identity for ${host}; check the chart's serviceAccount.annotations and the role's trust. krane said: ${lastLines(`${stdout}\n${stderr}`, 3)}`,
    );
  const { Username, Secret } = answer.parse(JSON.parse(stdout));
  return Username === '<token>' ? { identitytoken: Secret } : { username: Username, password: Secret };
}

const logins = new LRUCache<string, Login>({ max: 1, ttl: RENEW_MILLISECONDS, fetchMethod: ask });

export function identityLogin(host: string): Promise<Login> {
  return logins.forceFetch(host);
}
