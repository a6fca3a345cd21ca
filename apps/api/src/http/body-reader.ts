import type { IncomingMessage, ServerResponse } from 'node:http';
import { LIMITS, Refusal } from '#protocol';
import { BodyBudget, type Share } from './body-budget';

/** Past this, a body would not fit in one JavaScript string. */
const LARGEST_BODY = 500_000_000;

export interface Body {
  text: string;
  /** Takes it off the budget before its reply is sent. */
  release(): void;
}

/** Reads a body as UTF-8, whatever its Content-Type says, within bounds on size, time and memory. */
export class BodyReader {
  private readonly budget = new BodyBudget();
  private readonly maxBytes: number;

  constructor(maxRequestBodySize: number) {
    this.maxBytes = Math.min(maxRequestBodySize, LARGEST_BODY);
  }

  read(request: IncomingMessage, response: ServerResponse): Promise<Body> {
    const { budget, maxBytes } = this;
    return new Promise((resolve, reject) => {
      if (Number(request.headers['content-length']) > maxBytes) throw this.tooLarge();
      const chunks: Buffer[] = [];
      let length = 0;
      const share: Share = { bytes: 0, resume: () => request.resume() };
      const release = (): void => budget.release(share);

      const fail = (refusal: Refusal): void => {
        clearTimeout(stall);
        chunks.length = 0;
        // The rest is read and dropped: a client that is still sending would not see the reply otherwise.
        request.off('data', onData).resume();
        reject(refusal);
      };
      const stall = setTimeout(() => {
        response.setHeader('connection', 'close');
        fail(
          budget.isPaused(share)
            ? overloaded()
            : new Refusal('tooSlow', `The body stopped for ${LIMITS.timeout.stall} s`),
        );
      }, LIMITS.timeout.stall * 1000);

      const onData = (chunk: Buffer): void => {
        length += chunk.length;
        if (length > maxBytes) {
          fail(this.tooLarge());
          return;
        }
        if (chunks.push(chunk) > 1) stall.refresh();
        if (length <= LIMITS.smallBytes) return;
        if (share.bytes === 0) response.once('close', release);
        if (budget.take(share, chunk.length)) return;
        if (budget.isExhausted) fail(overloaded());
        else request.pause();
      };

      request.on('data', onData);
      request.on('error', () => fail(new Refusal('badRequest', 'The caller left before the body ended')));
      request.on('end', () => {
        clearTimeout(stall);
        const text = (chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)).toString();
        chunks.length = 0;
        resolve({ text: text.startsWith('\uFEFF') ? text.slice(1) : text, release });
      });
    });
  }

  private tooLarge(): Refusal {
    return new Refusal('tooLarge', `The body is over the limit of ${this.maxBytes} bytes`);
  }
}

function overloaded(): Refusal {
  return new Refusal('unavailable', 'Too many large bodies are being received');
}
