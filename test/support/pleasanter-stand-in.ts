import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { later } from './clean-up';
import { listenOnLoopback } from './helpers';

/**
 * Answers `get` and `set` with the replies recorded from Pleasanter. The login cookie `CfDJ8-<id>` names a
 * user, and so does any API key. As in Pleasanter, a call with no session cookie begins a session.
 */
export async function pleasanterStandIn() {
  const values = new Map<string, string>();
  const standIn = { url: '', requests: [], answer: undefined };
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as Record<string, string>;
    standIn.requests.push({ url: request.url, headers: request.headers, body });
    if (standIn.answer) return standIn.answer(response);

    const cookie = request.headers.cookie ?? '';
    const session =
      /Pleasanter_SessionGuid=([^;]+)/.exec(cookie)?.[1] ?? `CfDJ8-session-${standIn.requests.length}`;
    const reply = (status: number, members: object) =>
      response
        .writeHead(status, {
          'content-type': 'application/json; charset=utf-8',
          ...(!cookie.includes(session) && { 'set-cookie': `Pleasanter_SessionGuid=${session}; path=/` }),
        })
        .end(JSON.stringify(members));
    const UserId = body.ApiKey ? 1 : Number(/\.AspNetCore\.Cookies(?:C1)?=CfDJ8-(\d+)/.exec(cookie)?.[1]);
    const [name, Key] = [`${session} ${body.SessionKey}`, body.SessionKey];
    if (!UserId) return reply(401, { Id: 0, StatusCode: 401, Message: 'Unable to authorize.' });
    if (body.Token === 'wrong') return reply(400, { message: 'Invalid request.' });
    if (request.url.endsWith('/set')) values.set(name, body.SessionValue);
    if (!values.has(name))
      return reply(404, { Id: 0, StatusCode: 404, Message: 'The specified information was not found.' });
    const Value = request.url.endsWith('/get') ? values.get(name) : undefined;
    if (request.url.endsWith('/delete')) values.delete(name);
    return reply(200, { StatusCode: 200, Response: { UserId, Key, Value } });
  });
  standIn.url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  later(() => server.closeAllConnections());
  return standIn;
}
