export type ManagerName = 'npm' | 'pnpm' | 'yarn' | 'bun';

/** Where a project has several and names no manager, the first counts. */
export const LOCK_FILES: Record<string, ManagerName> = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'npm-shrinkwrap.json': 'npm',
  'package-lock.json': 'npm',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
};
