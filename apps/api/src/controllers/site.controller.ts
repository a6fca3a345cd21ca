import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Controller, Get, Header, Redirect } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { SERVICE_SCOPE, Store } from '#store';
import { CallTools } from '../calls/call';
import { DOCS_PATH } from '../docs/serve-docs';

const CLIENT_FILE = join(dirname(require.resolve('pleasanter-sessions/package.json')), 'dist', 'client.mjs');

/** What is served with no API key. */
@ApiExcludeController()
@Controller()
export class SiteController {
  private readonly clientScript = readFileSync(CLIENT_FILE);

  constructor(
    private readonly store: Store,
    private readonly tools: CallTools,
  ) {}

  @Get()
  @Redirect()
  home(): { url: string } {
    return { url: this.tools.settings.pathBase + DOCS_PATH };
  }

  @Get('api/sessions/client.js')
  @Header('content-type', 'text/javascript; charset=utf-8')
  @Header('cache-control', 'max-age=300')
  client(): Buffer {
    return this.clientScript;
  }

  @Get('healthz')
  health(): object {
    return { Status: 'alive' };
  }

  @Get('readyz')
  async readiness(): Promise<object> {
    await this.store.read({ scope: SERVICE_SCOPE, key: 'Ready' });
    return { Status: 'ready' };
  }
}
