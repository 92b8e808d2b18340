import type { Files } from './runtime.ts';

export interface PackageManager {
  /** Installs everything, for a build. */
  installAll: string;
  installProduction: string;
  /** Drops what only the build needed. */
  prune: string;
}

/** What a package manager reads besides package.json. */
export const MANAGER_FILES =
  /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.pnpmfile\.cjs|yarn\.lock|\.npmrc|\.yarnrc(\.yml)?|\.yarn\/(releases|plugins|patches|cache)\/.*|patches\/.*)$/;

/** Picks the manager by the lock file, and its version by `packageManager` or else by that file's format. */
export async function packageManager(files: Files, declared = ''): Promise<PackageManager> {
  const [, name, version] = /^(\w+)@(\d+\.\d+\.\d+)(\+|$)/.exec(declared) ?? [];
  const uses = (manager: string, lockFile: string): boolean => files.has(lockFile) && (name ?? manager) === manager;
  const startOf = async (lockFile: string): Promise<string> =>
    (await files.bytes(lockFile)).subarray(0, 400).toString();

  if (uses('pnpm', 'pnpm-lock.yaml')) {
    const format = /lockfileVersion: ['"]?(\d+)/.exec(await startOf('pnpm-lock.yaml'))?.[1] ?? '';
    const pnpm = `npx --yes pnpm@${version ?? { 5: '7', 6: '8' }[format] ?? '10'}`;
    const install = `${pnpm} install --frozen-lockfile`;
    // These two files record the time and the folder of the install, and nothing reads them at run time.
    const production = `${install} --prod; rm -f node_modules/.modules.yaml node_modules/.pnpm-workspace-state*`;
    return { installAll: install, installProduction: production, prune: `${pnpm} prune --prod --ignore-scripts` };
  }
  if (uses('yarn', 'yarn.lock')) {
    if (!(await startOf('yarn.lock')).includes('__metadata')) {
      const install = 'npx --yes yarn@1 install --frozen-lockfile --non-interactive';
      return {
        installAll: install,
        installProduction: `${install} --production`,
        prune: `${install} --production --ignore-scripts`,
      };
    }
    // Newer Yarn reads only its own proxy settings.
    const proxy =
      'YARN_HTTP_PROXY="${YARN_HTTP_PROXY-$HTTP_PROXY}" YARN_HTTPS_PROXY="${YARN_HTTPS_PROXY-$HTTPS_PROXY}"';
    const yarn = `${proxy} YARN_NODE_LINKER=node-modules npx --yes --package @yarnpkg/cli-dist@${version ?? '4'} yarn`;
    const production = `${yarn} workspaces focus --all --production`;
    return { installAll: `${yarn} install --immutable`, installProduction: production, prune: production };
  }
  const locked = files.has('package-lock.json') || files.has('npm-shrinkwrap.json');
  const install = locked ? 'npm ci' : 'npm install';
  return {
    installAll: `${install} --include=dev`,
    installProduction: `${install} --omit=dev`,
    prune: 'npm prune --omit=dev --ignore-scripts',
  };
}
