// go.mod and go.work, as far as Funcflow needs them. The go command reports what is wrong in one.

export interface Replacement {
  module: string;
  /** What follows the arrow: a folder, or a module and its version. */
  target: string[];
  /** Set for a replacement of one version only. */
  version?: string;
}

export interface ModFile {
  module?: string;
  go?: string;
  toolchain?: string;
  use: string[];
  require: Map<string, string>;
  replace: Replacement[];
  /** The other directives that change what is built: `godebug` and `exclude`. */
  settings: string[][];
}

/** A comment, a string, a bracket, an arrow or a word. An open string runs to the line's end, so none is tried twice. */
const TOKEN = /\/\/.*|"(?:[^"\\]|\\.)*"?|`[^`]*`?|[()]|=>|(?:(?!\/\/|=>)[^\s()"`])+/gs;

function tokensOf(line: string): string[] {
  return (line.match(TOKEN) ?? [])
    .filter((token) => !token.startsWith('//'))
    .map((token) => (/^["`]/.test(token) ? token.slice(1, -1).replace(/\\(.)/g, '$1') : token));
}

/** Each directive with its arguments, blocks unfolded. */
function directivesOf(text: string): string[][] {
  const directives: string[][] = [];
  let block: string | undefined;
  for (const tokens of text.split('\n').map(tokensOf)) {
    if (tokens[0] === ')') block = undefined;
    else if (tokens[1] === '(') block = tokens[2] === ')' ? undefined : tokens[0];
    else if (tokens.length > 0) directives.push(block ? [block, ...tokens] : tokens);
  }
  return directives;
}

export function parseModFile(text: string): ModFile {
  const file: ModFile = { use: [], require: new Map(), replace: [], settings: [] };
  for (const [verb, first, ...rest] of directivesOf(text)) {
    if (!first) continue;
    if (verb === 'module' || verb === 'go' || verb === 'toolchain') file[verb] = first;
    else if (verb === 'use') file.use.push(first);
    else if (verb === 'require') file.require.set(first, rest[0] ?? '');
    else if (verb === 'godebug' || verb === 'exclude') file.settings.push([verb, first, ...rest]);
    else if (verb === 'replace') {
      const arrow = rest.indexOf('=>');
      file.replace.push({ module: first, target: rest.slice(arrow + 1), version: arrow > 0 ? rest[0] : undefined });
    }
  }
  return file;
}

/** The folder that a replacement names, if it names one. */
export function folderOf({ target: [path = ''] }: Replacement): string | undefined {
  return /^(\.\.?(\/|$)|\/)/.test(path) ? path : undefined;
}
