import { isUtf8 } from 'node:buffer';
import { isMap, isScalar, LineCounter, parseAllDocuments, visit } from 'yaml';
import type { Document, ErrorCode, Scalar, YAMLError, YAMLMap } from 'yaml';

const MAX_DEPTH = 32;
/** Each is resolved by a search through the document. */
const MAX_ALIASES = 1000;
const TOO_DEEP = 'is nested too deeply; flatten it';

// The parser's own messages quote the source, which may hold a password.
const CAUSES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'is indented with a tab; use spaces',
  BAD_INDENT: 'is out of line with its neighbours, or follows an open bracket; fix the indentation or close it',
  BLOCK_AS_IMPLICIT_KEY:
    'has a second colon or wrong indentation; quote the value, or indent the line as its neighbours',
  MISSING_CHAR: 'lacks a closing quote, a bracket, or a colon and a space; add it',
  BAD_DQ_ESCAPE: 'has a backslash in double quotes; use single quotes',
  RESOURCE_EXHAUSTION: TOO_DEEP,
};

/**
 * Reads YAML in which every scalar is the text that was typed, so `1.10` and `007` stay as they are.
 * Empty documents are left out.
 */
export function readYamlDocuments(file: string, bytes: Uint8Array): unknown[] {
  const lineCounter = new LineCounter();
  const fault = (offset: number, cause: string) =>
    new Error(`${file} line ${lineCounter.linePos(offset).line} ${cause}`);
  const describe = ({ pos, code }: YAMLError) =>
    fault(pos[0], CAUSES[code] ?? 'is not valid YAML; check its indentation, and quote values with special characters');
  if (!isUtf8(bytes)) throw new Error(`${file} is not UTF-8 text; save it as UTF-8`);
  const documents = parseAllDocuments(new TextDecoder().decode(bytes), {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    // The parser's own check compares every key with every other.
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
    lineCounter,
  });
  let aliases = 0;
  return documents
    .map((document) => {
      if (document.errors[0]) throw describe(document.errors[0]);
      visit(document, {
        Alias(_key, node) {
          if (++aliases > MAX_ALIASES)
            throw fault(node.range?.[0] ?? 0, 'has too many aliases (*name); write them out');
        },
        Collection(_key, node, path) {
          if (path.length > 2 * MAX_DEPTH) throw fault(node.range?.[0] ?? 0, TOO_DEEP);
          const repeated = isMap(node) && repeatedKey(node);
          if (repeated) throw fault(repeated.range?.[0] ?? 0, 'repeats a key; keep one of the two');
        },
      });
      return expand(file, document);
    })
    .filter((value) => value !== null);
}

function repeatedKey({ items }: YAMLMap): Scalar | undefined {
  const seen = new Set<unknown>();
  for (const key of items.map(({ key }) => key).filter(isScalar)) {
    if (seen.has(key.value)) return key;
    seen.add(key.value);
  }
  return undefined;
}

function expand(file: string, document: Document): unknown {
  try {
    return document.toJS({ maxAliasCount: 100 });
  } catch (cause) {
    throw new Error(`${file} has an alias (*name) with no anchor, or too many aliases; quote it or write it out`, {
      cause,
    });
  }
}
