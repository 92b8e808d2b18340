/** The UI clips code at about 54 columns in a laptop's window. Lines break at a space where they can. */
function wrap(line: string): string {
  return line.length <= 52
    ? line
    : (line.match(/.{1,52}(?: +|$)|.{52}/gu) ?? []).map((part) => part.trimEnd()).join('\n');
}

/** Quotes text for the Temporal UI's Markdown, in a fence that the text cannot close. */
export function verbatim(text: string): string {
  const longestRun = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}\n${text.split('\n').map(wrap).join('\n')}\n${fence}`;
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
