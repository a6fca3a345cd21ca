const LINE_SEPARATORS = /[\u0085\u2028\u2029]/g;

/** Json.NET's bytes: those of JSON.stringify, with three more line separators escaped. */
export function writeJson(value: object): string {
  return JSON.stringify(value).replace(LINE_SEPARATORS, escape);
}

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
