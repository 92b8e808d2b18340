// Sets up the servers that functions come from and go to: the registries, and git over HTTP, HTTPS and SSH.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { hashSync } from 'bcryptjs';
import { caBundle, type Credentials } from '../credentials.ts';
import type { Sandbox } from '../instance.ts';
import { NODE_IP, PORTS } from '../network.ts';
import { SSH_GIT_HOME } from '../publish.ts';
import { run } from '../tools.ts';
import { writeConfig } from './configure.ts';
import { cover } from './isolate.ts';

export async function configureSources(sandbox: Sandbox): Promise<void> {
  const { registry } = await createCredentials(sandbox);
  writeConfig(sandbox, 'ca-bundle.crt', caBundle(sandbox));
  // The lowest bcrypt cost, as the registry checks the password on every request.
  writeConfig(sandbox, 'private/htpasswd', `${registry.username}:${hashSync(registry.password, 4)}\n`);
  writeConfig(sandbox, 'registry.json', registryConfig('registry', PORTS.registry));
  writeConfig(sandbox, 'private-registry.json', {
    ...registryConfig('private-registry', PORTS.privateRegistry, {
      tls: { certificate: 'private/server.crt', key: 'private/server.key' },
    }),
    auth: { htpasswd: { realm: 'sandbox', path: 'private/htpasswd' } },
  });
  await configureGit(sandbox);
}

function registryConfig(folder: string, port: number, http: object = {}): object {
  return {
    version: '0.1',
    log: { level: 'warn' },
    storage: { filesystem: { rootdirectory: folder }, delete: { enabled: true } },
    http: { addr: `:${port}`, relativeurls: true, secret: secret(), ...http },
  };
}

function secret(): string {
  return randomBytes(16).toString('hex');
}

async function createCredentials(sandbox: Sandbox): Promise<Credentials> {
  mkdirSync(sandbox.path('private'));
  const here = run({ cwd: sandbox.path('private') });
  const read = (file: string): string => readFileSync(sandbox.path('private', file), 'utf8');

  const certify = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365'.split(' ');
  await here`openssl ${certify} -subj /CN=funcflow-sandbox -keyout ca.key -out ca.crt -addext keyUsage=keyCertSign`;
  await here`openssl ${certify} -subj /CN=${NODE_IP} -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key
    -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:${NODE_IP},IP:127.0.0.1`;
  for (const key of ['ssh-host', 'ssh-user']) await here`ssh-keygen -q -t ed25519 -N ${''} -C sandbox -f ${key}`;

  const credentials: Credentials = {
    ca: read('ca.crt'),
    git: { username: 'sandbox', password: secret(), bearerToken: secret() },
    ssh: { identity: read('ssh-user'), knownHosts: `${NODE_IP} ${read('ssh-host.pub')}` },
    registry: { username: 'sandbox', password: secret() },
    npmToken: secret(),
    webhookSecret: secret(),
  };
  sandbox.writeJson('private/credentials.json', credentials);
  return credentials;
}

async function configureGit(sandbox: Sandbox): Promise<void> {
  const gitconfig = '[safe]\ndirectory = *\n[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n';
  writeConfig(sandbox, 'git/.gitconfig', gitconfig);
  writeConfig(sandbox, 'git/authorized_keys', `restrict ${readFileSync(sandbox.path('private/ssh-user.pub'), 'utf8')}`);
  await run`mount --bind -o X-mount.mkdir ${sandbox.path('git')} ${SSH_GIT_HOME}`;

  // sshd needs two accounts and a folder, which the host is spared.
  const accounts = [
    'root:*:0:0::/root:/bin/sh',
    'sshd:*:64000:65534::/run/sshd:/usr/sbin/nologin',
    `git:*:64001:65534::${SSH_GIT_HOME}:/usr/bin/git-shell`,
  ];
  await cover(sandbox, '/etc/passwd', `${accounts.join('\n')}\n`);
  mkdirSync('/run/sshd', { mode: 0o755 });
  const settings = [
    `ListenAddress ${NODE_IP}:${PORTS.ssh}`,
    `HostKey "${sandbox.path('private/ssh-host')}"`,
    `AuthorizedKeysFile ${SSH_GIT_HOME}/authorized_keys`,
    'AllowUsers git',
    'AuthenticationMethods publickey',
    'AcceptEnv GIT_PROTOCOL',
    'MaxStartups 100',
  ];
  writeConfig(sandbox, 'sshd_config', `${settings.join('\n')}\n`);
}
