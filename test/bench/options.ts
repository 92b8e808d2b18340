/** In the order that they run. `scale` is last, as it leaves the most behind. */
export const GROUPS = [
  'cli',
  'invocation',
  'reactions',
  'prebuilt',
  'node',
  'hook',
  'typescript',
  'python',
  'go',
  'java',
  'rust',
  'monorepo',
  'large',
  'dockerfile',
  'watch',
  'tenants',
  'router',
  'sleeping',
  'scale',
] as const;
export type GroupName = (typeof GROUPS)[number];

/** The kinds of row that a project has. */
export const ROWS = ['first', 'warm', 'idle', 'serving'] as const;

export interface Options {
  only: GroupName[];
  rows: (typeof ROWS)[number][];
  runs?: number;
  firstRuns?: number;
  buildkit?: string;
  ko?: string;
  uv?: string;
  wrk?: string;
  traefik?: string;
  functions: number;
  restSeconds: number;
  restart: boolean;
  json?: boolean;
  out?: string;
}
