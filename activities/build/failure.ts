import type { FunctionResource } from '../../crds/function.ts';
import { lasting } from '../support/faults.ts';
import { lastLines } from '../support/text.ts';
import { TIMED_OUT } from './script.ts';

/** How npm, pnpm, Yarn, pip, Go and buildah say that a server refused their credential. */
const REFUSED =
  /\bE40[13]\b|ERR_PNPM_FETCH_40[13]|YN0041|40[13] (Unauthorized|Forbidden|Error)|terminal prompts disabled|authentication required|invalid username\/password/;

/** Says why a build ended with a code other than 0. */
export function buildFailure(
  { metadata, spec }: FunctionResource,
  code: number,
  log: string,
  dockerfile = false,
): Error {
  const end = lastLines(log);
  const rest = `see all of its log with: funcflow logs --build ${metadata.name}\n${end}`;
  if (code === TIMED_OUT)
    return lasting('BuildTimeout', `the build ran past build.timeout (${spec.build.timeout}); ${rest}`);
  if (!REFUSED.test(end)) return lasting('BuildFailed', `the build exited with code ${code}; ${rest}`);
  const field = dockerfile ? 'secretRef' : 'packagesSecretRef';
  const name = spec.build[field]?.name;
  const place = name ? `the Secret "${name}"` : `a Secret, and name it in build.${field}`;
  return lasting(
    'AuthenticationFailed',
    `a registry refused the build; put a working credential in ${place}, or ${rest}`,
  );
}
