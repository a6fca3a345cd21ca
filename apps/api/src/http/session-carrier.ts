import { serialize } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Settings } from '#config';
import type { Tokens } from '#sessions';
import { cookiesOf, isPleasanterSession, SESSION_COOKIE } from './cookies';
import type { Paths } from './paths';

export const TOKEN_HEADER = 'x-session-token';

export interface BrowserSession {
  guid: string;
  /** What named the session; `nothing` for one that has yet to begin. */
  carrier: 'nothing' | 'cookie' | 'header' | 'pleasanter';
  /** A token under the current secret, if the caller's is under an older one. */
  replacement?: string;
}

/** Finds a request's session in its path, header or cookies, and hands tokens back. */
export class SessionCarrier {
  constructor(
    private readonly tokens: Tokens,
    private readonly paths: Paths,
    private readonly settings: Settings,
    /** Pleasanter replaces a cookie that it cannot decrypt, so ours must then stay out of its sight. */
    private readonly besidePleasanter: boolean,
  ) {}

  find({ headers, originalUrl }: FastifyRequest, userId: number): BrowserSession {
    for (const token of [this.settings.cookieless && this.paths.token(originalUrl), headers[TOKEN_HEADER]]) {
      const found = typeof token === 'string' && this.tokens.verify(token, userId);
      if (found) return { guid: found.guid, carrier: 'header', replacement: found.replacement };
    }
    const cookies = cookiesOf(headers.cookie);
    for (const [name, token] of cookies) {
      const found = name === SESSION_COOKIE && this.tokens.verify(token, userId);
      if (found) return { guid: found.guid, carrier: 'cookie', replacement: found.replacement };
    }
    const pleasanters = cookies.find(isPleasanterSession);
    return pleasanters
      ? { guid: this.tokens.guidOfCookie(pleasanters[1], userId), carrier: 'pleasanter' }
      : { guid: this.tokens.newGuid(), carrier: 'nothing' };
  }

  /** A token that came in an HttpOnly cookie goes back only in one. */
  send(reply: FastifyReply, { guid, carrier }: BrowserSession, userId: number, https: boolean): void {
    const token = this.tokens.sign(guid, userId);
    if (carrier !== 'cookie') void reply.header(TOKEN_HEADER, token);
    if (carrier !== 'header') this.setCookie(reply, token, https);
  }

  clear(reply: FastifyReply, { carrier }: BrowserSession, https: boolean): void {
    if (carrier !== 'pleasanter') this.setCookie(reply, '', https);
  }

  private setCookie(reply: FastifyReply, token: string, https: boolean): void {
    const url = reply.request.originalUrl;
    const cookie = serialize(SESSION_COOKIE, token, {
      path: this.besidePleasanter ? this.paths.apiFolder(url) : this.paths.base(url) || '/',
      httpOnly: true,
      sameSite: 'lax',
      secure: https || this.settings.secureCookies,
      ...(token === '' && { maxAge: 0, expires: new Date(0) }),
    });
    void reply.header('set-cookie', cookie);
  }
}
