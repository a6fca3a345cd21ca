import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';

export const DOCS_PATH = '/api/sessions/docs';

const INTRODUCTION = `Keeps strings for a user or a browser session.

To try a call, press **Authorize** and give an API key once; then open the call, and press **Try it out** and **Execute**.
\`pleasanter-sessions users add <LoginId>\` makes a key.

A browser session begins at its first write, lock or \`touch\`. That reply carries its token twice: in the cookie
\`Pleasanter_SessionGuid\`, and in the header \`X-Session-Token\`. Send either one back.`;

// These two run in the page, as text. They carry the last LockId into the examples that need one.
function rememberLockId(response: { obj?: { Response?: { LockId?: string } } }): object {
  const page = globalThis as { lockId?: string };
  page.lockId = response.obj?.Response?.LockId ?? page.lockId;
  return response;
}

function fillInLockId(request: { body?: string }): object {
  request.body &&= request.body.replace(
    '(the last one)',
    (globalThis as { lockId?: string }).lockId ?? 'none',
  );
  return request;
}

export function serveDocs(app: INestApplication, pathBase: string): void {
  const outline = new DocumentBuilder()
    .setTitle('pleasanter-sessions')
    .setDescription(INTRODUCTION)
    .setVersion('1.1')
    .setLicense('MIT', 'https://opensource.org/license/mit')
    .addServer(pathBase || '/')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API key', description: 'An API key.' })
    .build();
  SwaggerModule.setup(DOCS_PATH, app, () => SwaggerModule.createDocument(app, outline), {
    raw: ['json'],
    customSiteTitle: 'pleasanter-sessions',
    customCss: '.swagger-ui .topbar, .swagger-ui .servers-title, .swagger-ui .servers { display: none }',
    swaggerOptions: {
      validatorUrl: null,
      responseInterceptor: rememberLockId,
      requestInterceptor: fillInLockId,
    },
  });
}
