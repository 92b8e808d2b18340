import type { Finding } from '../../../../crds/source.ts';
import { procfileCommand } from '../../procfile.ts';
import type { Context } from '../runtime.ts';
import { ENTRY_POINT, entryPoint, type EntryPoint } from './knative.ts';
import { importPathOf, mainAt, mainsBelow, onlyMain } from './mains.ts';
import type { Module } from './modules.ts';
import { isScript, launchOf, PROGRAM, programOf, refuseAbsent, runOf, type Launch } from './procfile.ts';
import type { Sources } from './sources.ts';

/** What to build and to run. With build.command, there are no `programs` but a Knative function's. */
export interface Choice extends Launch {
  start: Finding;
  entryPoint?: EntryPoint;
  /** The program that build.command must leave. */
  expected?: string;
}

const PLAIN = { path: PROGRAM, args: [] };

async function builtByCommand({ files }: Context, procfile: Finding | undefined): Promise<Choice> {
  if (!procfile)
    return { programs: [], run: PLAIN, expected: PROGRAM, start: { value: `./${PROGRAM}`, from: 'build.command' } };
  const command = procfile.value;
  refuseAbsent(command);
  if (await isScript(files, command)) return { programs: [], run: { command }, start: procfile };
  return { programs: [], run: runOf(command), expected: programOf(command), start: procfile };
}

export async function chooseLaunch(context: Context, sources: Sources, modules: Module[]): Promise<Choice> {
  const { files, folder, build } = context;
  const procfile = await procfileCommand(files);
  const root = await mainAt(context, sources, modules, '');
  const importPath = importPathOf(modules, folder);
  const knative = !root && importPath ? entryPoint(importPath, (await sources.package(folder)).files) : undefined;
  const below = procfile || !(root ?? knative) ? await mainsBelow(context, sources, modules) : [];
  const mains = [...(root ? [root] : []), ...below];

  if (knative && mains.length === 0) {
    const start = { value: `a Knative function (${knative.format})`, from: 'Handle in the root package' };
    return { programs: [{ main: ENTRY_POINT, path: PROGRAM }], run: PLAIN, entryPoint: knative, start };
  }
  if (build.command) return builtByCommand(context, procfile);
  if (procfile)
    return { ...(await launchOf(procfile.value, files, mains, () => onlyMain(mains, folder))), start: procfile };
  const { path } = onlyMain(mains, folder);
  const start = { value: `./${PROGRAM}`, from: `package main in ${folder.pathOf(path) || 'the root'}` };
  return { programs: [{ main: path, path: PROGRAM }], run: PLAIN, start };
}
