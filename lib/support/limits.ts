const MiB = 1024 * 1024;

/** Sizes are in bytes. docs/limits.md states each of these. */
export const limits = {
  /** One fetch from a repository, as git packs it. */
  repositorySize: 2048 * MiB,
  sourceSize: 1024 * MiB,
  sourceFiles: 100_000,
  /** The names in one folder, as git stores them. */
  folderListing: 8 * MiB,
  submodules: 50,
  workspaceMembers: 2000,
  inlineSize: MiB / 2,
  /** A working folder. It is kept in Secrets, and so in the cluster's own database. */
  uploadSize: 64 * MiB,
  /** A file that the operator itself parses, such as package.json. */
  manifestSize: MiB,
  /** A file that the operator passes on whole, such as a lock file. */
  lockFileSize: 64 * MiB,
  /** What telling whom a workspace's lock file concerns may take. Past that, a change to it concerns every member. */
  lockFileMemory: 256 * MiB,
  lockFileMilliseconds: 30_000,
  linkTarget: 4096,
  /** What reading one project's manifests may take, on a thread of its own. */
  inspectionMemory: 512 * MiB,
  inspectionMilliseconds: 20_000,
  /** How long one YAML file, list of patterns or masking of Secrets may take. */
  parseMilliseconds: 5000,
  /** One layer of an image, before compression. */
  layerSize: 4096 * MiB,
  /** A manifest or an image's configuration. */
  registryAnswer: 8 * MiB,
  buildLog: MiB / 4,
  /** How much of an answer is read and searched. */
  answerRead: MiB,
  invocationAnswerKept: 32 * 1024,
  gateAnswerKept: 4 * 1024,
} as const;

export function inMiB(bytes: number): string {
  return `${Number((bytes / MiB).toFixed(1))} MiB`;
}
