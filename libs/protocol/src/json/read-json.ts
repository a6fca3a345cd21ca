import { LIMITS } from '../limits';
import { type JsonValue, numberAsTyped } from './json-value';
import { closingQuote, LenientReader } from './lenient-reader';

const NUMBER = /[-+.\deE]+/y;

/** Reads text as Json.NET does. Throws `JsonError`. */
export function readJson(text: string): JsonValue {
  const members = surveyMembers(text);
  const parsed = members === undefined ? undefined : parseStrictly(text);
  // Fewer members than colons means a repeat, whose place in the order JSON.parse has lost.
  return parsed !== undefined && countMembers(parsed) === members ? parsed : new LenientReader(text).read();
}

/** Counts the members of a text, or gives undefined if JSON.parse would respell a number or pass a limit. */
function surveyMembers(text: string): number | undefined {
  let [members, values, depth] = [0, 1, 0];
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') {
      at = closingQuote(text, at);
      if (at < 0) return undefined;
    } else if (character === ':') members++;
    else if (character === ',') values++;
    else if (character === '{' || character === '[') {
      values++;
      if (++depth > LIMITS.jsonDepth) return undefined;
    } else if (character === '}' || character === ']') depth--;
    else if (character === '-' || (character >= '0' && character <= '9')) {
      NUMBER.lastIndex = at;
      NUMBER.test(text);
      if (typeof numberAsTyped(text.slice(at, NUMBER.lastIndex)) !== 'number') return undefined;
      at = NUMBER.lastIndex - 1;
    }
    if (values > LIMITS.jsonValues) return undefined;
  }
  return members;
}

function parseStrictly(text: string): JsonValue | undefined {
  try {
    return JSON.parse(text) as JsonValue;
  } catch {
    return undefined;
  }
}

function countMembers(value: JsonValue): number {
  if (typeof value !== 'object' || value === null) return 0;
  const children = Object.values(value) as JsonValue[];
  let count = Array.isArray(value) ? 0 : children.length;
  for (const child of children) count += countMembers(child);
  return count;
}
