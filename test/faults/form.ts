import fc from 'fast-check';

/** `npm run test:faults` is the long form, and `test:faults:quick` the short one. */
export const sized = <T>(quick: T, long: T) => (globalThis.LONG_FORM ? long : quick);

/** Whole numbers below a bound, from the seed of the property tests. */
export function seededRandom() {
  const numbers = fc.sample(fc.noBias(fc.nat()), 50_000);
  let next = 0;
  return (bound: number) => numbers[next++ % numbers.length] % bound;
}
