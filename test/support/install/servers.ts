/** A Function that needs no build Job. `answer` is the body of an async function that may set `response.statusCode`. */
export function inlineServer(answer: string): object {
  const server = `require('node:http')
    .createServer(async (request, response) => response.end(await (async () => { ${answer} })()))
    .listen(process.env.PORT);
  process.on('SIGTERM', () => process.exit());`;
  const manifest = JSON.stringify({ scripts: { start: 'node server.js' } });
  return { source: { inline: { 'package.json': manifest, 'server.js': server } }, invoke: { method: 'GET' } };
}

export const saying = (text: string) => inlineServer(`return ${JSON.stringify(text)};`);
