import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Logger } from 'pino';
import { Accounts, Directory } from '#accounts';
import type { Settings } from '#config';
import type { Database } from '#database';
import { ensureSecrets, type Siblings, Tokens, type WaitingRoom } from '#sessions';
import type { Store } from '#store';
import { AppModule } from './app.module';
import type { CallTools } from './calls/call';
import { Gate } from './calls/gate';
import { serveDocs } from './docs/serve-docs';
import { BodyReader } from './http/body-reader';
import { createAdapter } from './http/create-adapter';
import { allowOrigins } from './http/origins';
import { Paths } from './http/paths';
import { Proxies } from './http/proxies';
import { RefusalFilter } from './http/refusal.filter';
import { ReplyWriter } from './http/reply-writer';
import { SessionCarrier } from './http/session-carrier';
import { RefusalLog } from './operations/refusal-log';

export interface AppParts {
  settings: Settings;
  log: Logger;
  database: Database;
  store: Store;
  waitingRoom: WaitingRoom;
  siblings?: Siblings;
}

export async function createApp({
  settings,
  log,
  database,
  store,
  waitingRoom,
  siblings,
}: AppParts): Promise<NestFastifyApplication> {
  const paths = new Paths(settings);
  const tokens = new Tokens(
    settings.secret?.length ? settings.secret : await ensureSecrets(store),
    settings.name,
  );
  const tools: CallTools = {
    settings,
    waitingRoom,
    proxies: new Proxies(settings),
    bodies: new BodyReader(settings.maxRequestBodySize),
    gate: new Gate(new Accounts(new Directory(database, settings)), settings),
    sessions: new SessionCarrier(
      tokens,
      paths,
      settings,
      database.mode === 'attached' || !!settings.pleasanterUrl,
    ),
    replies: new ReplyWriter(),
  };
  const filter = new RefusalFilter(
    settings.defaultLanguage,
    tools.replies,
    new RefusalLog(log, tools.proxies),
  );
  const app = await NestFactory.create<NestFastifyApplication>(
    AppModule.on(store, tools, siblings),
    createAdapter(settings, paths, filter),
    {
      logger: false,
      bodyParser: false,
      abortOnError: false,
    },
  );
  app.useGlobalFilters(filter);
  allowOrigins(app, settings.accessControlAllowOrigin);
  serveDocs(app, settings.pathBase);
  return app;
}
