// The checks that are too slow for `npm test`, or need programs that it cannot fetch. See `npm run check -- --help`.
import { resolve } from 'node:path';
import { Command } from 'commander';
import { startVitest } from 'vitest/node';

const onSandbox = { globalSetup: 'test/support/global-setup.ts' };
const given = (path: string) => resolve(process.env.INIT_CWD ?? '.', path);

async function check(name: string, options: object = {}) {
  const include = [`test/standalone/${name}.test.ts`];
  await startVitest('test', [], {
    config: false,
    watch: false,
    include,
    testTimeout: 900_000,
    hookTimeout: 300_000,
    ...options,
  });
}

const program = new Command('npm run check --');
program
  .command('package')
  .description("install from `npm pack` and from HEAD's git URL, and release a Function with each")
  .action(() => check('package'));
program
  .command('image')
  .description('build deploy/Dockerfile, and run the operator from it')
  .action(() => check('image', onSandbox));
const FOLDERS = {
  projects: 'release projects of each language, manager and framework, and compare warm builds with cold ones',
  serving: 'draining, wrong ports, the Knative target, 50 cycles of sleep and wake, and a canary with no operator',
  operating: 'the Temporal UI in a browser, releases that resume by themselves, and a search for planted secrets',
  clusters:
    'stand-ins for OpenShift and a mesh, named users, other names for the registry, two architectures, noisy tenants, a vanished namespace, and `funcflow doctor`',
  delivery: 'uploads, new projects, notices, traces, SBOMs and moved base images',
  install:
    'install with Helm and the plain manifest, run two replicas on an external Temporal, and release a very large source',
};
for (const [folder, description] of Object.entries(FOLDERS))
  program
    .command(folder)
    .description(description)
    .argument('[name]', `one file in test/standalone/${folder}`, '*')
    .action((name: string) =>
      check(`${folder}/${name}`, {
        ...onSandbox,
        reporters: ['verbose'],
        maxWorkers: folder === 'projects' ? 3 : 1,
        maxConcurrency: 3,
      }),
    );
program
  .command('faults')
  .description('one round of the fault test')
  .action(() => check('faults', onSandbox));
program
  .command('neighbours')
  .description('two nodes with the default kube-proxy, Traefik, Prometheus and Helm')
  .argument('<gateway-api>', 'a checkout of kubernetes-sigs/gateway-api, for its CRDs')
  .argument('[name]', 'one file in test/standalone/neighbours', '*')
  .action((gatewayApi: string, name: string) =>
    check(`neighbours/${name}`, {
      ...onSandbox,
      reporters: ['verbose'],
      maxWorkers: 1,
      env: { GATEWAY_API: given(gatewayApi) },
    }),
  );
program
  .command('cgroup-v2')
  .description('`npm start` on a cgroup v2 kernel, under emulation; run `npm start` and `npm stop` here first')
  .action(() => check('cgroup-v2'));
program
  .command('ocm')
  .description("install the add-on and roll a Function out with OCM's controllers, and offer the bundle to OLM's CRD")
  .argument('<programs>', "a folder with OCM's `work`, `placement` and `addon`")
  .argument('<ocm>', 'a checkout of open-cluster-management-io/ocm, for its CRDs')
  .argument('<olm>', 'a checkout of operator-framework/api, for its CRDs')
  .argument('[name]', 'one file in test/standalone/ocm', '*')
  .action((programs: string, ocm: string, olm: string, name: string) => {
    const env = { OCM_PROGRAMS: given(programs), OCM_SOURCE: given(ocm), OLM_SOURCE: given(olm) };
    return check(`ocm/${name}`, { ...onSandbox, reporters: ['verbose'], maxWorkers: 1, env });
  });
await program.parseAsync();
