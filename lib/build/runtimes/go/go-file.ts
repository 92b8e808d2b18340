// What a Go source file says about its package and its needs.

export interface GoFile {
  name?: string;
  imports: string[];
  /** The patterns of its `//go:embed` lines. */
  embeds: string[];
  /** Paths that it seems to open at run time. */
  opens: string[];
  /** Kept out of ordinary builds by its constraint, as generators and lists of tools are. */
  ignored: boolean;
  hasMain: boolean;
  hasNew: boolean;
  /** The parameters of a function or method called Handle. */
  handle?: { parameters: string; isMethod: boolean };
}

/** Comments, strings, words and single characters. What is left open runs to the end, so nothing is tried twice. */
const TOKEN = /\/\/[^\n]*|\/\*[^]*?(?:\*\/|$)|"[^"\n]*"?|`[^`]*`?|[\p{L}\p{N}_]+|\S/gu;
const IGNORED = /^\/\/ ?(go:|\+)build (ignore|tools|mage|generate|wireinject)\b/;
const HANDLE = /^func (\([^()]{0,200}\) ?)?Handle\(([^)]{0,500})\)/m;
/** Calls of the standard library and of the usual web frameworks that take a path. */
const OPENS =
  /\b(Dir|DirFS|Open|ReadFile|ReadDir|ServeFile|SendFile|File|Parse(Files|Glob)|LoadHTML(Files|Glob)|Static(File)?|SetConfigFile|AddConfigPath)\(/;
const LONGEST_LINE = 1000;

/** Reads up to the first declaration that is no import. */
function headerOf(text: string): Pick<GoFile, 'name' | 'imports' | 'ignored'> {
  const header: ReturnType<typeof headerOf> = { imports: [], ignored: false };
  let previous = '';
  for (const [token] of text.matchAll(TOKEN)) {
    if (/^\/[/*]/.test(token)) {
      header.ignored ||= !header.name && IGNORED.test(token);
      continue;
    }
    if (/^(func|type|var|const)$/.test(token)) break;
    if (previous === 'package') header.name = token;
    if (/^["`]/.test(token)) header.imports.push(token.slice(1, -1));
    previous = token;
  }
  return header;
}

function embedsIn(line: string): string[] {
  const words = line.startsWith('//go:embed ') ? line.match(/"[^"]*"?|`[^`]*`?|\S+/g) : undefined;
  return (words ?? []).slice(1).map((word) => word.replace(/["`]/g, '').replace(/^all:/, ''));
}

function pathsIn(line: string): string[] {
  if (line.length > LONGEST_LINE || line.startsWith('//')) return [];
  const strings = line.split('"').filter((_, index) => index % 2 === 1);
  return strings
    .filter((text) => /^(\.\.?\/|file:\/\/)/.test(text) || OPENS.test(line))
    .map((text) => text.replace(/^file:\/\//, ''))
    .filter((path) => /^[\w.][\w./*-]*$/.test(path));
}

export function parseGoFile(text: string): GoFile {
  const lines = text.split('\n').map((line) => line.trim());
  const handle = HANDLE.exec(text);
  return {
    ...headerOf(text),
    embeds: lines.flatMap(embedsIn),
    opens: lines.flatMap(pathsIn),
    hasMain: /(^|;) ?func main ?\(/m.test(text),
    hasNew: /^func New\(\)/m.test(text),
    handle: handle ? { parameters: handle[2] ?? '', isMethod: Boolean(handle[1]) } : undefined,
  };
}
