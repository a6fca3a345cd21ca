import type { Server } from 'node:http';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Logger } from 'pino';
import type { Settings } from '#config';
import type { Database } from '#database';
import { LIMITS, messageOf } from '#protocol';
import { type Siblings, WaitingRoom } from '#sessions';
import { keepSweeping, Store } from '#store';
import { createApp } from './create-app';
import { listen } from './operations/listen';

export interface Service {
  /** With the path base. */
  url: string;
  /** Finishes accepted calls and answers waiters. The database stays open. */
  stop(): Promise<void>;
}

/** Given to one of several processes that share a port. */
export interface Worker {
  siblings: Siblings;
  sweeps: boolean;
}

export async function startService(
  database: Database,
  settings: Settings,
  log: Logger,
  worker?: Worker,
): Promise<Service> {
  const store = new Store(database, settings.retentionPeriod);
  const waitingRoom = new WaitingRoom();
  const app = await createApp({ settings, log, database, store, waitingRoom, siblings: worker?.siblings });
  const fastify = app.getHttpAdapter().getInstance();

  let countSwept: ((rows: number) => void) | undefined;
  let metricsServer: Server | undefined;
  if (settings.metricsPort) {
    const { Metrics, serveMetrics } = await import('./operations/metrics.js');
    const metrics = new Metrics(fastify, store, waitingRoom);
    countSwept = (rows) => metrics.swept.inc(rows);
    if (worker) metrics.shareWithPrimary();
    else metricsServer = await serveMetrics(settings.host, settings.metricsPort, metrics.registry);
  }

  await app.init();
  await fastify.ready();
  const origin = await listen(fastify.server, settings.host, settings.port);

  const stopping = new AbortController();
  const report = {
    swept: (rows: number): void => {
      countSwept?.(rows);
      log[rows > 0 ? 'info' : 'debug']({ rows }, 'Swept expired rows');
    },
    failed: (error: unknown): void =>
      log.warn({ cause: messageOf(error) }, 'The sweep failed, and will run again'),
  };
  const sweeping =
    worker?.sweeps === false
      ? undefined
      : keepSweeping(store, settings.sweepInterval, report, stopping.signal);

  return {
    url: origin + settings.pathBase,
    async stop() {
      stopping.abort();
      waitingRoom.close();
      metricsServer?.close();
      await Promise.all([drain(app), sweeping]);
    },
  };
}

async function drain(app: NestFastifyApplication): Promise<void> {
  const server = app.getHttpServer();
  // A connection that was busy at first would otherwise stay open for its next request.
  const idle = setInterval(() => server.closeIdleConnections(), 100);
  const deadline = setTimeout(() => server.closeAllConnections(), LIMITS.timeout.shutdown * 1000);
  await Promise.all([new Promise((resolve) => server.close(resolve)), app.close()]);
  clearInterval(idle);
  clearTimeout(deadline);
}

/** For the primary process, which serves no calls itself. */
export async function serveWorkersMetrics({ host, metricsPort }: Settings): Promise<void> {
  if (metricsPort) await (await import('./operations/metrics.js')).serveMetrics(host, metricsPort);
}
