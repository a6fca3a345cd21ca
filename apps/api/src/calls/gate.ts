import type { FastifyRequest } from 'fastify';
import {
  type Account,
  type Accounts,
  admitAccount,
  type MaybeAccount,
  PleasanterLogin,
  QUESTION_HEADER,
} from '#accounts';
import type { Settings } from '#config';
import { asText, isJsonObject, JsonError, type JsonObject, memberOf, readJson, Refusal } from '#protocol';
import { loginCookiesOf } from '../http/cookies';
import { isTrustedOrigin } from '../http/origins';
import type { Source } from '../http/proxies';

const JSON_TYPE = /^\s*application\/json\s*(;|$)/i;
const BEARER = /^Bearer +(\S+)$/i;

/** What a body says, before anyone is known to have sent it. */
export interface Claim {
  members: JsonObject;
  apiKey?: string;
  /** Why the body cannot be read. */
  problem?: string;
}

export function claimOf({ headers }: FastifyRequest, text: string): Claim {
  const bearer = headers.authorization && BEARER.exec(headers.authorization)?.[1];
  try {
    const members = text === '' ? {} : readJson(text);
    if (!isJsonObject(members)) throw new JsonError('it is not an object');
    const apiKey = asText(memberOf(members, 'ApiKey') ?? '');
    if (apiKey === undefined) throw new JsonError('its ApiKey is not a string');
    return { members, apiKey: apiKey || bearer };
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    return { members: {}, apiKey: bearer, problem: `The body cannot be read: ${error.message}` };
  }
}

/** Identifies a caller and admits them, with Pleasanter's refusals in Pleasanter's order. */
export class Gate {
  private readonly login?: PleasanterLogin;

  constructor(
    private readonly accounts: Accounts,
    private readonly settings: Settings,
  ) {
    if (settings.pleasanterUrl) this.login = new PleasanterLogin(settings.pleasanterUrl);
  }

  identify(request: FastifyRequest, source: Source, claim: Claim): MaybeAccount | Promise<MaybeAccount> {
    if (claim.apiKey) {
      // Only a caller with no key at all is answered by Accept-Language.
      request.language = this.settings.defaultLanguage;
      return this.accounts.byKey(claim.apiKey);
    }
    return this.login && !claim.problem
      ? this.identifyByLogin(this.login, request, source, claim)
      : undefined;
  }

  admit(request: FastifyRequest, source: Source, { apiKey, problem }: Claim, account: MaybeAccount): Account {
    if (account) request.language = account.language;
    admitAccount(this.settings, source.addresses, account, !!apiKey);
    const isJson = (): boolean => JSON_TYPE.test(request.headers['content-type'] ?? '');
    if (problem && (account || isJson())) throw new Refusal('invalidJson', problem);
    if (!account)
      throw new Refusal(
        'unauthorized',
        problem ?? (apiKey ? 'The API key is not accepted' : 'No API key was sent, or the body is empty'),
      );
    if (account.pastDeadline) throw new Refusal('unauthorized', "The tenant's contract has ended");
    if (this.settings.mimeTypeCheckOnApi && !isJson())
      throw new Refusal('badRequest', 'Content-Type must be application/json');
    return account;
  }

  private async identifyByLogin(
    login: PleasanterLogin,
    { headers }: FastifyRequest,
    source: Source,
    { members }: Claim,
  ): Promise<MaybeAccount> {
    const cookies = loginCookiesOf(headers.cookie);
    // The second: our own question has come back, and asking again would never end.
    if (!cookies || headers[QUESTION_HEADER]) return undefined;
    if (!isTrustedOrigin(headers, source, this.settings.accessControlAllowOrigin)) {
      throw new Refusal('forbidden', 'A login cookie counts only from the same origin or a listed one');
    }
    const token = asText(memberOf(members, 'Token'));
    return this.accounts.byId(await login.userIdOf({ cookies, token, address: source.addresses[0] }));
  }
}
