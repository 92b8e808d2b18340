// The forges do not run here. These are their answers over SSH, as their sources and docs give them.
import { expect, test } from 'vitest';
import { remoteFault } from '../../../lib/git/faults.ts';

const ENDING = `
fatal: Could not read from remote repository.

Please make sure you have the correct access rights
and the repository exists.`;
const faultFor = (said: string) => remoteFault({ url: 'git@git.test:team/app' }, said + ENDING);

test.each([
  ['GitHub', 'ERROR: Repository not found.'],
  ['GitLab', "ERROR: The project you were looking for could not be found or you don't have permission to view it."],
  ['Gitea', 'Gitea: Cannot find repository: team/app'],
  ['Bitbucket', 'The requested repository either does not exist or you do not have access.'],
  ['Azure', 'TF401019: The Git repository with name or identifier app does not exist or you do not have permissions'],
])("a missing repository on %s stalls, in the forge's words", (_, words) => {
  expect(faultFor(`remote: \nremote: =====\nremote: ${words}\nremote: \nremote: =====\nremote: `)).toMatchObject({
    type: 'RepositoryNotFound',
    nonRetryable: true,
    message: expect.stringContaining(words),
  });
});

test.each(['ssh: connect to host git.test port 22: Connection refused', 'remote: Internal API unreachable'])(
  '"%s" is tried again, and quoted',
  (words) => expect(faultFor(words)).toMatchObject({ nonRetryable: false, message: expect.stringContaining(words) }),
);
