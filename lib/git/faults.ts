import { terminal, transient } from '../support/errors.ts';
import { explainGuard } from '../support/guard.ts';
import { lastLines } from '../support/text.ts';
import type { Remote } from './access.ts';

/** How git and the forges say that a repository is missing, or hidden from this credential. */
const NO_REPOSITORY =
  /(repository|project)\b.{0,200}(not (be )?found|does not exist)|cannot find repository|does not appear to be a git repo|is this a git repo|error: (30\d|404)/i;
const REFUSED =
  /Authentication failed|could not read (Username|Password)|Permission denied|access denied|not authorized to|Unauthorized|error: 40[13]|HTTP 40[13]/i;
/** What git adds after anything that a server says over SSH, and the frames that forges draw. */
const FILLER =
  /^(fatal: Could not read from remote repository|Please make sure you have|and the repository exists|(remote:)?[\s=]*$)/;

/** Classes what git printed when a call to a remote failed. */
export function remoteFault({ url, secret }: Remote, stderr: string): Error {
  const words = stderr.split('\n').filter((line) => !FILLER.test(line));
  const said = explainGuard(lastLines(words.join('\n'), 3).replaceAll('\n', ' '));
  const inSecret = secret ? `the Secret "${secret.name}"` : 'a Secret, and name it in source.git.secretRef';
  if (/Host key verification failed/.test(stderr)) {
    return terminal(
      'HostKeyUnknown',
      `the host key of ${url} is not the one in known_hosts; correct that key in ${inSecret}`,
    );
  }
  if (REFUSED.test(stderr)) {
    return terminal(
      'AuthenticationFailed',
      `${url} refused access; put a working credential in ${inSecret}. Git said: ${said}`,
    );
  }
  if (/certificate (verif|problem)|SSL certificate|certificate subject/i.test(stderr)) {
    return terminal(
      'CertificateUntrusted',
      `the certificate of ${url} is not trusted; put its CA as ca.crt in ${inSecret}`,
    );
  }
  if (NO_REPOSITORY.test(stderr)) {
    return terminal(
      'RepositoryNotFound',
      `no repository at ${url}; check source.git.url and the credential. Git said: ${said}`,
    );
  }
  if (/not our ref|unadvertised object|couldn't find remote ref/.test(stderr)) {
    return terminal('RevisionNotFound', `${url} does not have that commit; check source.git.revision, or push it`);
  }
  return transient('GitUnavailable', `git could not read ${url}: ${said}`);
}
