export function shellQuote(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function shellWords(words: string[]): string {
  return words.map(shellQuote).join(' ');
}

/** Joins the lines that are there. */
export function lines(...all: (string | false | undefined)[]): string {
  return all.filter(Boolean).join('\n');
}

/** Runs a command that a user wrote in a shell of its own, so that its `cd` or `exit` ends with it. */
export function userCommand(command: string): string {
  return `sh -ec ${shellQuote(command)}`;
}
