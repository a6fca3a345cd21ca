import { createParamDecorator, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Account } from '#accounts';
import type { Settings } from '#config';
import type { Owner, Waiter, WaitingRoom } from '#sessions';
import { userScope } from '#store';
import { bind } from '../dto/binding';
import type { CallRequest } from '../dto/call.dto';
import type { Body, BodyReader } from '../http/body-reader';
import type { Proxies, Source } from '../http/proxies';
import type { ReplyWriter } from '../http/reply-writer';
import type { BrowserSession, SessionCarrier } from '../http/session-carrier';
import type { Claim, Gate } from './gate';

declare module 'fastify' {
  interface FastifyRequest {
    call?: Call;
    /** Of refusals, once it is known. */
    language?: string;
  }
}

/** What every call uses. A class, so that Nest can inject it. */
export abstract class CallTools {
  abstract readonly settings: Settings;
  abstract readonly proxies: Proxies;
  abstract readonly bodies: BodyReader;
  abstract readonly gate: Gate;
  abstract readonly sessions: SessionCarrier;
  abstract readonly waitingRoom: WaitingRoom;
  abstract readonly replies: ReplyWriter;
}

interface Admitted {
  source: Source;
  body: Body;
  claim: Claim;
  account: Account;
}

/** An admitted request, as a controller sees it. */
export class Call<Request extends CallRequest = CallRequest> {
  request!: Request;
  owner!: Owner;
  private session?: BrowserSession;

  constructor(
    private readonly tools: CallTools,
    private readonly reply: FastifyReply,
    private readonly admitted: Admitted,
  ) {}

  get userId(): number {
    return this.admitted.account.userId;
  }

  validate(type: Type<Request>): this {
    const { userId } = this;
    this.request = bind(type, this.admitted.claim.members);
    if (!this.request.SavePerUser) this.session = this.tools.sessions.find(this.reply.request, userId);
    this.owner = { userId, scope: this.session?.guid ?? userScope(userId) };
    return this;
  }

  answer(response?: object): string {
    if (this.session?.replacement) this.sendToken(this.session);
    return this.tools.replies.write(this.reply, {
      StatusCode: 200,
      Response: { UserId: this.userId, ...response },
    });
  }

  /** Gives the caller a token, if they came with no session. */
  beginSession(): this {
    if (this.session?.carrier === 'nothing') this.sendToken(this.session);
    return this;
  }

  endSession(): this {
    if (this.session) this.tools.sessions.clear(this.reply, this.session, this.admitted.source.https);
    this.session = undefined;
    return this;
  }

  wait<T>(seconds: number, work: (waiter: Waiter) => Promise<T>): Promise<T> {
    const { body } = this.admitted;
    body.release();
    return this.tools.waitingRoom.admit(
      { userId: this.userId, seconds, bodyBytes: body.text.length },
      (waiter) => {
        if (this.reply.raw.destroyed) waiter.end('disconnected');
        this.reply.raw.once('close', () => waiter.end('disconnected'));
        return work(waiter);
      },
    );
  }

  /** For after a wait, during which the user may have been disabled or the key replaced. */
  async readmit(): Promise<void> {
    const { source, claim } = this.admitted;
    const { gate } = this.tools;
    gate.admit(this.reply.request, source, claim, await gate.identify(this.reply.request, source, claim));
  }

  private sendToken(session: BrowserSession): void {
    this.tools.sessions.send(this.reply, session, this.userId, this.admitted.source.https);
  }
}

/** Gives a controller its `Call`, with the body validated as this DTO, and with the owner that it names. */
export const Validated = createParamDecorator(({ as }: { as: Type<CallRequest> }, context) =>
  context.getArgByIndex<FastifyRequest>(0).call?.validate(as),
);
