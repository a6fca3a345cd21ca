import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { admitAddress, QUESTION_HEADER } from '#accounts';
import { Refusal } from '#protocol';
import { Call, CallTools } from './call';
import { claimOf } from './gate';

/** Every call passes here: its body is read, and its caller is identified and admitted. */
@Injectable()
export class CallGuard implements CanActivate {
  constructor(private readonly tools: CallTools) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const [request, reply] = context.getArgs<[FastifyRequest, FastifyReply]>();
    const { settings, proxies, bodies, gate } = this.tools;
    if (request.headers[QUESTION_HEADER]) void reply.header(QUESTION_HEADER, 'returned');

    const source = proxies.sourceOf(request.raw);
    if (settings.requireHttps && !source.https) throw new Refusal('forbidden', 'HTTPS is required');
    admitAddress(settings, source.addresses);

    const body = await bodies.read(request.raw, reply.raw);
    const claim = claimOf(request, body.text);
    const account = gate.admit(request, source, claim, await gate.identify(request, source, claim));
    request.call = new Call(this.tools, reply, { source, body, claim, account });
    return true;
  }
}
