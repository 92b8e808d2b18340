// What a Dockerfile takes from its context, and how its image starts.
import { DockerfileParser, From, JSONInstruction, Onbuild, type Instruction } from 'dockerfile-ast';
import { withinDeadline } from '../../../support/deadline.ts';

/** The parser's time grows faster than its input. */
const LONGEST = 32 * 1024;

export interface Instructions {
  /** The patterns that COPY, ADD and bind mounts read, unless they cannot be told for sure. */
  sources?: string[];
  base?: string;
  start?: string;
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
