/** Reads Java's .properties syntax. */
export function readProperties(text = ''): Map<string, string> {
  const properties = new Map<string, string>();
  let pending = '';
  for (const line of [...text.split('\n'), ''].map((one) => one.trimStart())) {
    if (!pending && (!line || line.startsWith('#') || line.startsWith('!'))) continue;
    const continues = line.replaceAll('\\\\', '').endsWith('\\');
    pending += continues ? line.slice(0, -1) : line;
    if (continues) continue;
    const end = pending.replace(/\\./gs, '__').search(/[=:\s]|$/);
    const value = pending.slice(end).trimStart().replace(/^[=:]/, '');
    properties.set(unescaped(pending.slice(0, end)), unescaped(value.trim()));
    pending = '';
  }
  return properties;
}

function unescaped(text: string): string {
  return text.replace(/\\(?:u([\da-fA-F]{4})|(.))/gs, (_, code?: string, character?: string) =>
    code ? String.fromCharCode(parseInt(code, 16)) : (character ?? ''),
  );
}
