import { TextDecoder } from 'node:util';

/** The decoder for a file that begins with these bytes. Notepad and Windows PowerShell also save UTF-16. */
export function decoderFor(start: Buffer): TextDecoder {
  const mark = start.toString('hex', 0, 2);
  return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8');
}
