import { createReadStream } from 'node:fs';
import type { TextDecoder } from 'node:util';
import { decoderFor, Mistake } from '#protocol';

/** Six times the largest body, since a control character is written as six. */
const LONGEST_LINE = 200_000_000;

/** A file's lines that are not blank, with their numbers. Not readline, which also breaks at U+2028. */
export async function* linesOf(path: string): AsyncGenerator<[number: number, text: string]> {
  let decoder: TextDecoder | undefined;
  let [number, unfinished] = [1, ''];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    decoder ??= decoderFor(chunk);
    const pieces = decoder.decode(chunk, { stream: true }).split(/\n/);
    const rest = pieces.pop() ?? '';
    for (const piece of pieces) {
      const text = (unfinished + piece).trim();
      if (text) yield [number, text];
      [number, unfinished] = [number + 1, ''];
    }
    unfinished += rest;
    if (unfinished.length > LONGEST_LINE)
      throw new Mistake(`Line ${number} is over ${LONGEST_LINE} characters.`);
  }
  const last = (unfinished + (decoder?.decode() ?? '')).trim();
  if (last) yield [number, last];
}
