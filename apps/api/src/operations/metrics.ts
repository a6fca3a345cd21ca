import { createServer, type Server } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { AggregatorRegistry, collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { WaitingRoom } from '#sessions';
import type { Store } from '#store';
import { listen } from './listen';
import { callOf } from './refusal-log';

export class Metrics {
  readonly registry = new Registry();
  readonly swept = new Counter({
    name: 'sessions_swept_rows_total',
    help: 'Expired rows deleted.',
    registers: [this.registry],
  });

  constructor(fastify: FastifyInstance, store: Store, waitingRoom: WaitingRoom) {
    const registers = [this.registry];
    collectDefaultMetrics({ register: this.registry });
    const requests = new Counter({
      name: 'sessions_requests_total',
      help: 'Requests answered.',
      labelNames: ['call', 'status'],
      registers,
    });
    const durations = new Histogram({
      name: 'sessions_request_duration_seconds',
      help: 'Time to answer, waits included.',
      labelNames: ['call'],
      buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10, 120],
      registers,
    });
    new Gauge({
      name: 'sessions_waiters',
      help: 'Calls waiting in watch or lock.',
      registers,
      collect() {
        this.set(waitingRoom.size);
      },
    });
    new Gauge({
      name: 'sessions_queued_rows',
      help: 'Rows waiting for a batch.',
      labelNames: ['queue'],
      registers,
      collect() {
        for (const [queue, rows] of Object.entries(store.queued)) this.set({ queue }, rows);
      },
    });
    fastify.addHook('onResponse', (request, reply, done) => {
      const call = callOf(request);
      requests.inc({ call, status: reply.statusCode });
      durations.observe({ call }, reply.elapsedTime / 1000);
      done();
    });
  }

  /** For a worker: lets the primary process collect these. */
  shareWithPrimary(): void {
    AggregatorRegistry.setRegistries(this.registry);
    new AggregatorRegistry();
  }
}

/** Serves one registry, or with none the sum of the workers'. */
export async function serveMetrics(host: string, port: number, registry?: Registry): Promise<Server> {
  const workers = registry ? undefined : new AggregatorRegistry();
  const server = createServer((request, response) => {
    const text =
      request.url?.split('?')[0] === '/metrics'
        ? (registry?.metrics() ?? workers?.clusterMetrics())
        : undefined;
    if (!text) response.writeHead(404).end();
    text?.then(
      (body) => response.writeHead(200, { 'content-type': Registry.PROMETHEUS_CONTENT_TYPE }).end(body),
      () => response.writeHead(503).end(),
    );
  });
  await listen(server, host, port);
  return server.unref();
}
