/** In the order that they run. `scale` is last, as it leaves the most behind. */
export const GROUPS = [
  'cli',
  'invocation',
  'reactions',
  'prebuilt',
  'node',
  'python',
  'typescript',
  'go',
  'monorepo',
  'large',
  'scale',
] as const;
export type GroupName = (typeof GROUPS)[number];

export interface Options {
  only: GroupName[];
  runs?: number;
  functions: number;
  restSeconds: number;
  restart: boolean;
  json?: boolean;
  out?: string;
}
