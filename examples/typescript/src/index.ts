import { createServer } from 'node:http';

// An ordinary server: it needs only to listen on PORT.
createServer((request, response) => {
  const name = new URL(request.url ?? '/', 'http://function').searchParams.get('name') ?? 'world';
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ message: `Hello, ${name}!` }));
}).listen(process.env.PORT);
