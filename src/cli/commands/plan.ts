import { inspect, requireStart } from '../../../lib/build/project.ts';
import { localSnapshot } from '../../../lib/source/local-snapshot.ts';
import { baseImages } from '../../../lib/support/base-images.ts';
import { describeDetected } from '../detected.ts';
import { locate, runtimeOption } from '../folder.ts';
import type { OutputOptions } from '../options.ts';
import { printData } from '../output.ts';

interface PlanOptions extends OutputOptions {
  runtime?: string;
  runtimeVersion?: string;
  command?: string;
}

export async function plan(dir: string, options: PlanOptions): Promise<void> {
  const { root, path } = locate(dir);
  const build = { runtime: runtimeOption(options.runtime), version: options.runtimeVersion, command: options.command };
  const project = await inspect(localSnapshot(root), path, { build, images: baseImages() });
  if (options.output) await printData(project.detected, options.output);
  else console.log(describeDetected(project.detected));
  requireStart(project, false);
}
