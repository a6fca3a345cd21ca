import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';

const agent = new Agent({ keepAlive: true });

interface Options {
  headers?: Record<string, string | undefined>;
  signal?: AbortSignal;
  method?: string;
}

/** One request, with nothing added or retried. An object is sent as JSON. */
export function send(
  url: string,
  body: object | string | Buffer = '',
  { headers, signal, method = 'POST' }: Options = {},
) {
  const payload = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const all = Object.fromEntries(
    Object.entries({ 'content-type': 'application/json', ...headers }).filter(
      ([, value]) => value !== undefined,
    ),
  );
  return new Promise<{ status: number; headers; text: string; body; response }>((resolve, reject) => {
    request(url, { method, headers: all, agent, signal }, (reply) => {
      text(reply).then((text) => {
        const body = reply.headers['content-type']?.includes('json') ? JSON.parse(text) : undefined;
        resolve({ status: reply.statusCode, headers: reply.headers, text, body, response: body?.Response });
      }, reject);
    })
      .on('error', reject)
      .end(payload);
  });
}

export type Caller = ReturnType<typeof callerOf>;

/** Calls for the user's own values or, given headers that name one, for a browser session. */
export function callerOf(server: { url: string }, user: { key?: string }, session?: Options['headers']) {
  const call = (name: string, members: object = {}, options: Options = {}) =>
    send(
      `${server.url}/api/sessions/${name}`,
      { ApiKey: user.key, SavePerUser: !session, ...members },
      { ...options, headers: { ...session, ...options.headers } },
    );
  return Object.assign(call, {
    set: (SessionKey: string, SessionValue: string) => call('set', { SessionKey, SessionValue }),
    /** The value, or the status if there is none. */
    get: async (SessionKey: string) => {
      const { status, response } = await call('get', { SessionKey });
      return status === 200 ? response.Value : status;
    },
  });
}

/** Begins a browser session, and gives the header that names it. */
export async function beginSession(server: { url: string }, user: { key: string }) {
  const { headers } = await callerOf(server, user, {})('touch');
  return { 'x-session-token': headers['x-session-token'] as string };
}
