import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { terminal } from '../support/errors.ts';
import { allowedAddresses, checkHost } from '../support/guard.ts';

export interface Remote {
  url: string;
  secret?: { name: string; data: Record<string, string> };
}

/** Parses the URL forms that git takes for HTTP and SSH, and refuses the rest, such as paths and `ext::`. */
export function parseGitUrl(url: string): URL {
  const scpLike = /^([\w][\w.-]*@[A-Za-z0-9][\w.-]*):(?!-)(.+)$/.exec(url);
  const parsed = URL.parse(scpLike ? `ssh://${scpLike[1]}/${scpLike[2]}` : url);
  // Git and this parser must agree on the host, so anything that they could read differently is refused.
  // A user name of 40 characters or more is a token.
  const plain =
    scpLike ??
    /^(https?:\/\/(\w[\w.-]{0,38}@)?|ssh:\/\/(\w[\w.-]*@)?)([A-Za-z0-9][\w.-]*|\[[\da-fA-F:.]+\])(:\d+)?(\/|$)/.test(
      url,
    );
  if (!parsed || !plain || /[\s\\]/.test(url)) {
    throw terminal(
      'InvalidUrl',
      'a git URL must be https://, http://, ssh:// or user@host:path, with no password or token in it',
    );
  }
  return parsed;
}

/** Settings for git, as `key=value` pairs in its environment, where no process list shows them. */
function gitConfig(pairs: [string, string][]): Record<string, string> {
  const numbered = pairs.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(pairs.length), ...(Object.fromEntries(numbered) as Record<string, string>) };
}

const COMMON: [string, string][] = [
  ['protocol.allow', 'never'],
  ['protocol.http.allow', 'always'],
  ['protocol.https.allow', 'always'],
  ['protocol.ssh.allow', 'always'],
  ['http.lowSpeedLimit', '1'],
  ['http.lowSpeedTime', '60'],
  ['fetch.unpackLimit', '1'],
  ['maintenance.auto', 'false'],
  ['gc.auto', '0'],
];

/** The environment in which git reaches one remote with its credential. Key files go into `scratch`. */
export async function remoteEnvironment(
  remote: Remote,
  scratch: string,
  network: { guardUrl: string; caFile?: string },
): Promise<Record<string, string | undefined>> {
  const url = parseGitUrl(remote.url);
  const data = remote.secret?.data ?? {};
  const file = async (name: string, text: string): Promise<string> => {
    // OpenSSH rejects a key with Windows line ends, or with none after its last line.
    await writeFile(join(scratch, name), `${text.replaceAll('\r', '').trim()}\n`, { mode: 0o600 });
    return join(scratch, name);
  };

  if (url.protocol === 'ssh:') {
    const [target] = await allowedAddresses(url.hostname);
    const identity = data.identity ?? data['ssh-privatekey'];
    if (!identity || !data.known_hosts) {
      const subject = remote.secret ? `the Secret "${remote.secret.name}"` : 'a Secret in source.git.secretRef';
      throw terminal('AuthenticationFailed', `SSH needs ${subject} with the keys identity and known_hosts`);
    }
    const options = {
      HostName: target?.address,
      HostKeyAlias: url.port && url.port !== '22' ? `[${url.hostname}]:${url.port}` : url.hostname,
      IdentityFile: await file('identity', identity),
      UserKnownHostsFile: await file('known_hosts', data.known_hosts),
      GlobalKnownHostsFile: '/dev/null',
      StrictHostKeyChecking: 'yes',
      IdentitiesOnly: 'yes',
      BatchMode: 'yes',
      ConnectTimeout: 15,
      ServerAliveInterval: 20,
    };
    const config = await file(
      'ssh_config',
      Object.entries(options)
        .map((pair) => pair.join(' '))
        .join('\n'),
    );
    return { ...gitConfig(COMMON), GIT_SSH_COMMAND: `ssh -F '${config}'` };
  }

  await checkHost(url.hostname);
  const config: [string, string][] = [...COMMON, ['http.proxy', network.guardUrl]];
  if (data.bearerToken) {
    // Git would send the header on to wherever a redirect points.
    config.push(
      ['http.extraHeader', `Authorization: Bearer ${data.bearerToken.trim()}`],
      ['http.followRedirects', 'false'],
    );
  } else if (data.password) {
    const helper = `!answer() { printf 'username=%s\\npassword=%s\\n' "$REMOTE_USER" "$REMOTE_PASSWORD"; }; answer`;
    config.push([`credential.${url.origin}.helper`, helper]);
  }
  return {
    ...gitConfig(config),
    REMOTE_USER: data.username?.trim() ?? (url.username || 'git'),
    REMOTE_PASSWORD: data.password?.trim(),
    GIT_SSL_CAINFO: data['ca.crt'] ? await file('ca.crt', data['ca.crt']) : network.caFile,
  };
}
