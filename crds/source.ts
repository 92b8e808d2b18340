import { z } from 'zod';
import { duration, envVar, imageName, nameRef, objectName, resources, rules, timeout } from './fields.ts';

function repositoryPath(kind: 'file' | 'folder', description: string): z.ZodOptional<z.ZodString> {
  const message = `must be a ${kind} inside the repository, without ..`;
  const inside = rules({ rule: "!self.matches('(^|/)[.][.](/|$)|[[:cntrl:]]')", message });
  return z.string().max(1024).optional().describe(description).meta(inside);
}

export const git = z.object({
  url: z
    .string()
    .max(2048)
    .describe("The repository's address: `https://`, `http://`, `ssh://` or `user@host:path`.")
    .meta(
      rules(
        {
          rule: "self.matches('^((https?|ssh)://[^/ -][^ ]*|[A-Za-z0-9_][A-Za-z0-9._-]*@[A-Za-z0-9][A-Za-z0-9.-]*:[^ -][^ ]*)$')",
          message: 'must be an https://, http://, ssh:// or user@host:path address',
        },
        {
          rule: "!self.matches('^(https?://[^/]{40,}@|(https?|ssh)://[^/]*:[^/]*@)')",
          message: 'must not hold a credential; put it in a Secret and name that in secretRef',
        },
      ),
    ),
  revision: z
    .string()
    .max(255)
    .optional()
    .describe("A branch, tag or commit. Default: the remote's HEAD.")
    .meta(
      rules({
        rule: "self.matches('^([^-+ ~^:?*[:cntrl:]][^ ~^:?*[:cntrl:]]*)?$') && !self.contains('..') && !self.contains('@{')",
        message: 'must be the name of a branch or tag, or a commit id',
      }),
    ),
  path: repositoryPath(
    'folder',
    "The function's folder in the repository. A workspace above it is found. Default: the root.",
  ),
  secretRef: nameRef
    .optional()
    .describe(
      'A Secret with `username` and `password`, or `bearerToken`, and optionally `ca.crt`; ' +
        'for SSH, `identity` (or `ssh-privatekey`) and `known_hosts`.',
    ),
  interval: duration.default('1m').describe('How often to look for new commits. `0s` turns polling off.'),
});
export type GitSource = z.infer<typeof git>;

const upload = z.object({
  archives: z
    .array(z.array(objectName).min(1).max(128))
    .min(1)
    .max(512)
    .describe('Each is a gzipped tar, as the names of the Secrets that hold its pieces.'),
  path: repositoryPath('folder', "The function's folder among the files. Default: the top."),
});
export type Upload = z.infer<typeof upload>;

export const source = z
  .object({
    git: git.optional().describe('A git repository.'),
    inline: z
      .record(z.string(), z.string())
      .optional()
      .describe('File name to content: up to 200 files and 512 KiB in all.')
      .meta({ minProperties: 1, maxProperties: 200 }),
    upload: upload.optional().describe('A working folder, as `funcflow deploy --from` uploads it.'),
  })
  .meta(
    rules({
      rule: '[has(self.git), has(self.inline), has(self.upload)].exists_one(x, x)',
      message: 'set either git or inline, or else upload',
    }),
  );

export const runtimeName = z.enum(['node', 'typescript', 'python', 'go', 'java', 'rust', 'static', 'dockerfile']);
export type RuntimeName = z.infer<typeof runtimeName>;

/** The runtime that func.yaml means, if it is built in. It names Java by its frameworks. */
export function runtimeCalled(name: string): RuntimeName | undefined {
  return ['quarkus', 'springboot'].includes(name) ? 'java' : runtimeName.safeParse(name).data;
}

const finding = z.object({
  value: z.string().describe('What is used.'),
  from: z.string().describe('The file or field that says so.'),
});
export type Finding = z.infer<typeof finding>;

export const detected = z.object({
  runtime: finding.describe('How it is built.'),
  version: finding.optional().describe("The runtime's version."),
  workspace: finding.optional().describe('The folders of the repository that take part.'),
  manager: finding.optional().describe('What installs the dependencies.'),
  build: finding.optional().describe('The build command.'),
  start: finding.optional().describe('The start command.'),
});
export type Detected = z.infer<typeof detected>;

export const build = z.object({
  runtime: runtimeName.optional().describe('How to build. Default: `runtime` in func.yaml, else told from the files.'),
  version: z
    .string()
    .max(32)
    .optional()
    .describe('The version of the runtime, such as `"22"` or `"3.12.4"`. Default: what the project declares.')
    .meta(
      rules({ rule: "self.matches('^[0-9]+([.][0-9]+){0,2}$')", message: 'must be a version such as "22" or "3.12"' }),
    ),
  command: z
    .string()
    .min(1)
    .max(4096)
    .optional()
    .describe(
      "A shell command that replaces the runtime's build step. It runs in the function's folder, after the install.",
    ),
  dockerfile: z
    .object({
      path: repositoryPath(
        'file',
        "The file, from the repository's root. Default: `Dockerfile` in the function's folder.",
      ),
      context: repositoryPath(
        'folder',
        "The build context, from the repository's root. Default: the function's folder.",
      ),
    })
    .optional()
    .describe('Builds with a Dockerfile that lies elsewhere, or has another context.'),
  repository: imageName
    .optional()
    .describe("Where to push. Default: `REGISTRY/NAMESPACE/NAME` in the operator's registry."),
  secretRef: nameRef
    .optional()
    .describe('A `dockerconfigjson` Secret, used to push, to read the base image and to pull.'),
  packagesSecretRef: nameRef
    .optional()
    .describe(
      'A Secret whose keys become files in the home folder of the install step, such as `.npmrc`, `.netrc` or ' +
        '`pip.conf`. Install scripts can read them.',
    ),
  signingSecretRef: nameRef
    .optional()
    .describe(
      "A Secret with `cosign.key` and `cosign.password` to sign with. Default: the operator's key, if it has one.",
    ),
  baseImage: imageName.optional().describe("The image to build on. Default: the operator's image for the runtime."),
  followBase: z
    .boolean()
    .optional()
    .describe('`true` releases the serving commit again when the tag of its base image moves.'),
  sbom: z.boolean().optional().describe('`false` makes no SBOM and no provenance for its images.'),
  projectSecrets: z
    .boolean()
    .optional()
    .describe('`false` leaves out the Secrets, claims and service account that func.yaml names.'),
  env: z
    .array(envVar)
    .max(256)
    .optional()
    .describe(
      'Variables of the build Job. A Dockerfile gets them as build arguments, and those from Secrets as files in `/run/secrets`.',
    ),
  resources: resources.optional().describe('Requests and limits of the build Job.'),
  timeout: timeout.default('20m').describe('How long the build Job may run.'),
});
