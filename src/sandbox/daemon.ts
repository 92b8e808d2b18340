// The entry point of the sandbox's own programs. Usage: sandbox.js ROLE NAME [ARGUMENT]
import { Sandbox } from './instance.ts';

const ROLES: Record<string, () => Promise<(sandbox: Sandbox, argument: string) => Promise<void>>> = {
  gateway: async () => (await import('./host/gateway.ts')).runGateway,
  node: async () => (await import('./node/node.ts')).runNode,
  'second-node': async () => (await import('./node/second-node.ts')).runSecondNode,
  git: async () => (await import('./servers/git.ts')).serveGit,
  npm: async () => (await import('./servers/npm.ts')).serveNpm,
  image: async () => (await import('./images/public.ts')).makePublicImage,
};

const [role = '', name, argument = ''] = process.argv.slice(2);
try {
  const start = await ROLES[role]?.();
  if (!start) throw new Error(`The roles are ${Object.keys(ROLES).join(', ')}.`);
  await start(new Sandbox(name), argument);
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
