// Serves the example pages, and passes /api/sessions/ on to the service, as your own proxy would.
import { readFile } from 'node:fs/promises';
import { createServer, request as forward } from 'node:http';

const service = process.env.API_URL ?? 'http://127.0.0.1:3000';
const TYPES = { html: 'text/html', js: 'text/javascript', css: 'text/css' };

const server = createServer(async (request, response) => {
  const { url, method, headers } = request;
  if (url.startsWith('/api/sessions/')) {
    const upstream = forward(service + url, { method, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    request.pipe(upstream).on('error', () => response.destroy());
    response.on('close', () => upstream.destroy());
    return;
  }
  const [, file, type] = /^\/([a-z/-]+\.(html|js|css))$/.exec(url.replace(/\/$/, '/index.html')) ?? [];
  const content = file && (await readFile(new URL(`./${file}`, import.meta.url)).catch(() => undefined));
  response.writeHead(content ? 200 : 404, {
    'content-type': `${TYPES[type] ?? 'text/plain'}; charset=utf-8`,
  });
  response.end(content ?? 'Not found');
});

server.listen(Number(process.env.PORT ?? 8080), '127.0.0.1', () => {
  console.log(`The examples are at http://127.0.0.1:${server.address().port}/`);
});
