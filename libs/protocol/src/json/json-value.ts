/** A number that JavaScript would print differently from how it was typed, such as `1.50`. */
export class NumberText {
  constructor(readonly text: string) {}
}

export type JsonValue = null | boolean | number | string | NumberText | JsonValue[] | JsonObject;

/** Members stand in the order of their last appearance. */
export interface JsonObject {
  [name: string]: JsonValue;
}

/** Its message gives a position and never quotes the text, so it is safe to log. */
export class JsonError extends Error {}

export function numberAsTyped(text: string): number | NumberText {
  const number = Number(text);
  return String(number) === text ? number : new NumberText(text);
}

export function isJsonObject(value: JsonValue | undefined): value is JsonObject {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof NumberText)
  );
}

/** Names match in any case, and the last repeat wins. */
export function memberOf(object: JsonValue | undefined, name: string): JsonValue | undefined {
  if (!isJsonObject(object)) return undefined;
  let found: JsonValue | undefined;
  for (const other in object) {
    if (other === name || (other.length === name.length && other.toLowerCase() === name.toLowerCase())) {
      found = object[other];
    }
  }
  return found;
}

// Json.NET's conversions. Each gives undefined for a value that it cannot convert.

export function asText(value: JsonValue | undefined): string | undefined {
  if (typeof value === 'string') return value.toWellFormed();
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return value instanceof NumberText ? value.text : undefined;
}

export function asBoolean(value: JsonValue | undefined): boolean | undefined {
  if (typeof value === 'boolean') return value;
  if (typeof value === 'string') return /^(true|false)$/i.test(value) ? /^t/i.test(value) : undefined;
  const number = asNumber(value);
  return number === undefined ? undefined : number !== 0;
}

export function asNumber(value: JsonValue | undefined): number | undefined {
  const text = asText(value)?.trim();
  return text && !Number.isNaN(Number(text)) ? Number(text) : undefined;
}
