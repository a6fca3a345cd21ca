import type { FastifyReply } from 'fastify';
import { LIMITS, Refusal, writeJson } from '#protocol';

/** Turns a reply into text, and bounds the large ones that slow readers have yet to take. */
export class ReplyWriter {
  private bytesInFlight = 0;

  write(reply: FastifyReply, body: object): string {
    const text = writeJson(body);
    if (text.length > LIMITS.smallBytes && !reply.raw.destroyed) this.hold(reply, text.length);
    void reply.header('content-type', 'application/json; charset=utf-8');
    return text;
  }

  private hold({ raw }: FastifyReply, bytes: number): void {
    if (this.bytesInFlight > LIMITS.replyBytesInFlight) {
      throw new Refusal('unavailable', 'Too many large replies are being sent');
    }
    this.bytesInFlight += bytes;
    raw.once('close', () => (this.bytesInFlight -= bytes));
    raw.setTimeout(LIMITS.timeout.stall * 1000, () => raw.destroy());
  }
}
