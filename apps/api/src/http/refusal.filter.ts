import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import Negotiator from 'negotiator';
import { DatabaseError } from '#database';
import { LANGUAGES, Refusal } from '#protocol';
import type { RefusalLog } from '../operations/refusal-log';
import type { ReplyWriter } from './reply-writer';

const ACCEPTED_LANGUAGES = LANGUAGES.map((language) => language.replace('vn', 'vi'));

/** The one place where an error becomes a reply. */
@Catch()
export class RefusalFilter implements ExceptionFilter {
  constructor(
    private readonly defaultLanguage: string,
    private readonly replies: ReplyWriter,
    private readonly log: RefusalLog,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    this.answer(error, host.getArgByIndex<FastifyReply>(1));
  }

  answer(error: unknown, reply: FastifyReply): void {
    const { request } = reply;
    const refusal = refusalOf(error, request);
    let text: string;
    try {
      // A 409 can carry large values, so it too may find no room.
      text = this.replies.write(reply, refusal.body(request.language ?? this.acceptedLanguage(request)));
    } catch (overload) {
      this.answer(overload, reply);
      return;
    }
    this.log.record(request, refusal, error);
    if (refusal.status === 405) void reply.header('allow', 'POST');
    if (refusal.status === 429 || refusal.status === 503) void reply.header('retry-after', '1');
    void reply.code(refusal.status).header('x-request-id', request.id).send(text);
  }

  private acceptedLanguage({ headers }: FastifyRequest): string {
    const wanted = new Negotiator({ headers }).languages().map((tag) => tag.toLowerCase().replace(/-.*/, ''));
    return (
      wanted.find((language) => ACCEPTED_LANGUAGES.includes(language))?.replace('vi', 'vn') ??
      this.defaultLanguage
    );
  }
}

function refusalOf(error: unknown, { server, url }: FastifyRequest): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof DatabaseError && error.failure !== 'refused') {
    const detail = 'The database is down, busy or full. A write may or may not have been applied.';
    return new Refusal('unavailable', error.message, { detail });
  }
  const status =
    error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status === 404) {
    return (server.findRoute({ method: 'POST', url }) as unknown)
      ? new Refusal('wrongMethod', 'This call takes POST')
      : new Refusal('notFound', 'There is no such call; check the URL');
  }
  if (status !== undefined && status < 500) return new Refusal('badRequest', 'The request is malformed');
  const reason = error instanceof DatabaseError ? error.message : 'Unexpected error';
  return new Refusal('internal', reason, {
    detail: "The service's log has the cause, under this reply's X-Request-Id",
  });
}
