const LINE_SEPARATOR = /[\u0085\u2028\u2029]/;
/** Replacing takes many times a text's size in memory, so a long one goes in slices. */
const SLICE = 65_536;

/** Json.NET's bytes: those of JSON.stringify, with three more line separators escaped. */
export function writeJson(value: object): string {
  const json = JSON.stringify(value);
  if (!LINE_SEPARATOR.test(json)) return json;
  let escaped = '';
  for (let start = 0; start < json.length; start += SLICE) {
    const slice = json.slice(start, start + SLICE);
    escaped += slice
      .split('\u0085')
      .join('\\u0085')
      .split('\u2028')
      .join('\\u2028')
      .split('\u2029')
      .join('\\u2029');
  }
  return escaped;
}
