import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { runtimeName } from '../../../crds/source.ts';
import { inspect, requireStart } from '../../../lib/build/project.ts';
import { localSnapshot } from '../../../lib/source/local-snapshot.ts';
import { baseImages } from '../../../lib/support/base-images.ts';
import { describeDetected } from '../detected.ts';
import type { OutputOptions } from '../options.ts';
import { printData } from '../output.ts';

interface PlanOptions extends OutputOptions {
  runtime?: string;
  runtimeVersion?: string;
  command?: string;
}

/** The top of the repository that holds a folder. Outside of one, a workspace may begin anywhere above. */
function repositoryOf(folder: string): string {
  return existsSync(join(folder, '.git')) || folder === dirname(folder) ? folder : repositoryOf(dirname(folder));
}

export async function plan(dir: string, options: PlanOptions): Promise<void> {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${dir} is not a folder; name the function's folder`);
  const runtime = runtimeName.optional().safeParse(options.runtime);
  if (!runtime.success) throw new Error(`--runtime must be one of ${runtimeName.options.join(', ')}`);
  const folder = realpathSync(dir);
  const root = repositoryOf(folder);
  const build = { runtime: runtime.data, version: options.runtimeVersion, command: options.command };
  const project = await inspect(localSnapshot(root), relative(root, folder), { build, images: baseImages() });
  if (options.output) await printData(project.detected, options.output);
  else console.log(describeDetected(project.detected));
  requireStart(project, false);
}
