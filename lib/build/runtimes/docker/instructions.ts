// What a Dockerfile takes from its context, and how its image starts.
import { Arg, DockerfileParser, From, JSONInstruction, Onbuild, type Instruction } from 'dockerfile-ast';
import { withinDeadline } from '../../../support/deadline.ts';

/** The parser's time grows faster than its input. */
const LONGEST = 32 * 1024;

/** These only describe the image, and read no file. */
const SETTINGS = /^(ARG|CMD|ENTRYPOINT|ENV|EXPOSE|HEALTHCHECK|LABEL|MAINTAINER|SHELL|STOPSIGNAL|USER|WORKDIR)$/;

/** A Dockerfile's last steps, which copy from the context and run nothing. */
export interface Ending {
  steps: number;
  copies: number;
  /** The patterns that the steps before them read. */
  earlierSources: string[];
}

/** Every image that a Dockerfile names, as written, and the defaults of the variables in those. */
export interface Froms {
  images: string[];
  defaults: Record<string, string | undefined>;
}

export interface Instructions {
  /** The patterns that COPY, ADD and bind mounts read, unless they cannot be told for sure. */
  sources?: string[];
  base?: string;
  start?: string;
  ending?: Ending;
  froms?: Froms;
  /** The line of each stage's first RUN, counted from 0. */
  firstRuns?: number[];
}

/** A variable can hold anything, so only the folders before it are known. */
function knownPart(source: string): string {
  const variable = source.indexOf('$');
  return variable < 0 ? source : source.slice(0, source.lastIndexOf('/', variable) + 1);
}

function mountedBy(run: JSONInstruction): string[] {
  const mounts = run.getFlags().filter((flag) => flag.getName() === 'mount');
  return mounts.flatMap((flag) => {
    const text = flag.getValue() ?? '';
    if (/["'\\]/.test(text)) return '.';
    const options = new Map(text.split(',').map((pair) => pair.split('=', 2) as [string, string]));
    const type = options.get('type') ?? 'bind';
    if (options.has('from') || (type !== 'bind' && !type.includes('$'))) return [];
    return options.get('source') ?? options.get('src') ?? '.';
  });
}

function copiedBy(copy: JSONInstruction): string[] {
  if (copy.getFlags().some((flag) => flag.getName() === 'from')) return [];
  const listed = copy.getJSONStrings().map((word) => word.getJSONValue());
  const words = listed.length > 0 ? listed : copy.getArguments().map((word) => word.getValue());
  // A here-document's text is among the words, so only one that is the sole source can be told from them.
  if (/^<<\S+[ \t]+[^\s\\`]+\n/.test(copy.getRawArgumentsContent()?.slice(0, 1000) ?? '')) return [];
  if (words.some((word) => /["'\\`]|^<</.test(word))) return ['.'];
  return words.slice(0, -1).filter((word) => !/^(https?:\/\/|git@)/.test(word));
}

function sourcesOf(instruction: Instruction): string[] {
  // What a trigger does depends on the stages that build on it.
  if (instruction instanceof Onbuild) return ['.'];
  if (instruction instanceof From) return /onbuild/i.test(instruction.getImage() ?? '') ? ['.'] : [];
  if (!(instruction instanceof JSONInstruction)) return [];
  const keyword = instruction.getKeyword();
  if (keyword === 'RUN') return mountedBy(instruction);
  return keyword === 'COPY' || keyword === 'ADD' ? copiedBy(instruction) : [];
}

function commandOf(instruction: Instruction | undefined): string | undefined {
  const listed = instruction instanceof JSONInstruction ? instruction.getJSONStrings() : [];
  return listed.map((word) => word.getJSONValue()).join(' ') || (instruction?.getArgumentsContent() ?? undefined);
}

function isPlainCopy(instruction: Instruction): boolean {
  return instruction.getKeyword() === 'COPY' && !/--from|<</.test(instruction.getTextContent());
}

/** `scratch` and the stages' own names are no images. */
function imagesOf(all: Instruction[]): string[] {
  const stages = new Set(['scratch']);
  return all.flatMap((one) => {
    const flags =
      one instanceof JSONInstruction ? one.getFlags().map((flag) => `${flag.getName()}=${flag.getValue()}`) : [];
    const named =
      one instanceof From ? [one.getImage() ?? ''] : flags.flatMap((flag) => /\bfrom=([^,]*)/.exec(flag)?.[1] ?? []);
    const images = named.filter((name) => !stages.has(name) && !/^\d+$/.test(name));
    if (one instanceof From) stages.add(one.getBuildStage() ?? 'scratch');
    return images;
  });
}

function endingOf(all: Instruction[]): Ending | undefined {
  const lastOther = all.findLastIndex((one) => !isPlainCopy(one) && !SETTINGS.test(one.getKeyword()));
  const first = all.findIndex((one, index) => index > lastOther && isPlainCopy(one));
  if (first < 0) return undefined;
  return {
    steps: all.length - first,
    copies: all.slice(first).filter(isPlainCopy).length,
    earlierSources: all.slice(0, first).flatMap(sourcesOf).map(knownPart),
  };
}

function fromsOf(all: Instruction[]): Froms {
  const firstStage = all.findIndex((one) => one instanceof From);
  const globals = all.slice(0, firstStage).flatMap((one) => (one instanceof Arg ? one.getProperties() : []));
  return {
    images: [...new Set(imagesOf(all))],
    defaults: Object.fromEntries(globals.map((one) => [one.getName(), one.getValue() ?? undefined])),
  };
}

function read(text: string): Instructions {
  const all = DockerfileParser.parse(text).getInstructions();
  const last = all.findLastIndex((one) => one instanceof From);
  const final = (keyword: string): Instruction | undefined =>
    all.slice(last).findLast((one) => one.getKeyword() === keyword);
  const sources = all.flatMap(sourcesOf).map(knownPart);
  return {
    // A Dockerfile that takes nothing leaves that to its base's ONBUILD triggers.
    sources: sources.length > 0 ? sources : undefined,
    base: (final('FROM') as From | undefined)?.getImage() ?? undefined,
    start: [commandOf(final('ENTRYPOINT')), commandOf(final('CMD'))].filter(Boolean).join(' ') || undefined,
    ending: endingOf(all),
    froms: fromsOf(all),
    firstRuns: all
      .filter((one) => one instanceof From || one.getKeyword() === 'RUN')
      .filter((one, index, kept) => !(one instanceof From) && kept[index - 1] instanceof From)
      .map((one) => one.getRange().start.line),
  };
}

/** Buildah reports what is wrong in a Dockerfile, so one that cannot be read here just tells nothing. */
export function readInstructions(text: string): Instructions {
  try {
    return (text.length <= LONGEST ? withinDeadline(() => read(text)) : undefined) ?? {};
  } catch {
    return {};
  }
}
