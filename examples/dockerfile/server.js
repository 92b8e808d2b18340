const { readFileSync } = require('node:fs');
const { createServer } = require('node:http');

const greeting = readFileSync('greeting.txt', 'utf8').trim();

const server = createServer((request, response) => {
  const name = new URL(request.url, 'http://function').searchParams.get('name') ?? 'world';
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ message: greeting.replace('NAME', () => name) }));
}).listen(3000);

process.on('SIGTERM', () => server.close());
