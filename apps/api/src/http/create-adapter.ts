import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Settings } from '#config';
import { LIMITS } from '#protocol';
import type { Paths } from './paths';
import type { RefusalFilter } from './refusal.filter';

export function createAdapter(settings: Settings, paths: Paths, filter: RefusalFilter): FastifyAdapter {
  const instance = randomBytes(4).toString('hex');
  let requests = 0;
  const adapter = new FastifyAdapter({
    routerOptions: { caseSensitive: false, ignoreTrailingSlash: true },
    rewriteUrl:
      settings.pathBase || settings.cookieless
        ? ({ url = '/' }: IncomingMessage) => paths.route(url)
        : undefined,
    genReqId: () => `${instance}-${++requests}`,
    frameworkErrors: (error: FastifyError, _: FastifyRequest, reply: FastifyReply) =>
      filter.answer(error, reply),
    requestTimeout: LIMITS.timeout.request * 1000,
    // Pleasanter's login cookie, in its several parts, can pass Node's default of 16 kB; Kestrel allows 32.
    http: {
      headersTimeout: LIMITS.timeout.headers * 1000,
      connectionsCheckingInterval: 1000,
      maxHeaderSize: 32_768,
    },
    return503OnClosing: false,
    skipMiddie: true,
  });

  const fastify = adapter.getInstance();
  fastify.server.maxConnections = LIMITS.connections;
  // Fastify would refuse a malformed Content-Type, which Pleasanter ignores. `BodyReader` reads the body.
  for (const method of ['POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']) {
    fastify.addHttpMethod(method, { hasBody: false, overrideExisting: true });
  }
  fastify.decorateRequest('call').decorateRequest('language');
  fastify.addHook('onRequest', (_, reply, done) => {
    void reply.header('cache-control', 'no-store').header('x-content-type-options', 'nosniff');
    done();
  });
  return adapter;
}
