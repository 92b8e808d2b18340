import type { FunctionResource } from '../../crds/function.ts';
import { terminal, transient } from '../support/errors.ts';
import { lastLines } from '../support/text.ts';
import { TIMED_OUT } from './builder/commands.ts';

/** How npm, pnpm, Yarn, pip, Go, Maven, Gradle, Cargo and buildah say that a server refused their credential. */
const REFUSED =
  /\bE40[13]\b|ERR_PNPM_FETCH_40[13]|YN0041|40[13] (Unauthorized|Forbidden|Error)|terminal prompts disabled|authentication required|invalid username\/password|(status code:?|HTTP response from [^\n]{1,300}, got) 40[13]\b|no token found for/;

/** How they say that a server is overloaded, broken or out of reach. */
const UNAVAILABLE = new RegExp(
  [
    /\bcode E(429|50[0234])\b|ERR_PNPM_FETCH_(429|50[0234])|too many (429|50[0234]) error responses/,
    /\b(429|50[0234])\W{1,3}(Too Many Requests|Internal Server Error|Bad Gateway|Service (Temporarily )?Unavailable|Gateway Time-?out)/,
    /\bcode (ECONNRESET|ECONNREFUSED|ETIMEDOUT|EAI_AGAIN)\b|ERR_PNPM_META_FETCH_FAIL|trouble with your network connection/,
    /connection broken by|Max retries exceeded|ReadTimeoutError|dial tcp \S+ (i\/o timeout|connect: connection refused)/,
    /(status code:?|HTTP response from [^\n]{1,300}, got) (429|50[0234])\b|Connect to [^\n]{1,200} failed: Connect|\[(6|7|28)\] (Could|Timeout)/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

const NO_USER_NAMESPACES = /unshare\(CLONE_NEWUSER\)|user namespaces are not enabled/i;

export const PACKAGES_UNAVAILABLE = 'PackagesUnavailable';

/** Says why a build ended with a code other than 0. */
export function buildFailure(
  { metadata, spec }: FunctionResource,
  code: number,
  log: string,
  attempt: number,
  dockerfile = false,
): Error {
  const end = lastLines(log);
  const rest = `see all of its log with: funcflow logs --build ${metadata.name}\n${end}`;
  if (code === TIMED_OUT)
    return terminal('BuildTimeout', `the build ran past build.timeout (${spec.build.timeout}); ${rest}`);
  if (dockerfile && NO_USER_NAMESPACES.test(end))
    return terminal(
      'UserNamespacesOff',
      `a Dockerfile's build needs user namespaces, which its node does not allow; set user.max_user_namespaces there, choose other nodes with deploy.nodeSelector, or set build.runtime to build without the Dockerfile\n${end}`,
    );
  if (!REFUSED.test(end) && UNAVAILABLE.test(end)) {
    // Each attempt is a whole build, so they are spread further apart than those of other steps.
    const pause = Math.min(1000 * 2 ** attempt, 300_000);
    return transient(PACKAGES_UNAVAILABLE, `a registry that the build needs is unavailable\n${end}`, pause);
  }
  if (!REFUSED.test(end)) return terminal('BuildFailed', `the build exited with code ${code}; ${rest}`);
  const field = dockerfile ? 'secretRef' : 'packagesSecretRef';
  const name = spec.build[field]?.name;
  const place = name ? `the Secret "${name}"` : `a Secret, and name it in build.${field}`;
  return terminal(
    'AuthenticationFailed',
    `a registry refused the build; put a working credential in ${place}, or ${rest}`,
  );
}
