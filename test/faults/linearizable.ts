export type Value = string | null;

/** One finished call on one key. */
export interface Operation {
  start: number;
  end: number;
  /** The value after the call, given the value before it; undefined if its reply rules that value out. */
  apply(before: Value): Value | undefined;
}

/**
 * Whether some order of the calls, each taking effect between its start and its end, explains every
 * reply. It sweeps through time, keeping each state that is still possible: the value, and which of the
 * calls in flight have taken effect.
 */
export function isLinearizable(history: Operation[], initial: Value = null) {
  const events = history
    .flatMap((operation, id) => [
      { time: operation.start, id, ends: false },
      { time: operation.end, id, ends: true },
    ])
    .sort((one, other) => one.time - other.time || Number(one.ends) - Number(other.ends));
  const inFlight = new Set<number>();
  let states = [{ value: initial, applied: [] as number[] }];

  for (const { id, ends } of events) {
    inFlight.add(id);
    if (!ends) continue;
    const [seen, survivors] = [new Set<string>(), []];
    for (let state = states.pop(); state; state = states.pop()) {
      const name = JSON.stringify(state);
      if (seen.has(name)) continue;
      seen.add(name);
      if (state.applied.includes(id)) {
        survivors.push({ value: state.value, applied: state.applied.filter((other) => other !== id) });
        continue;
      }
      for (const next of inFlight) {
        const value = state.applied.includes(next) ? undefined : history[next].apply(state.value);
        if (value !== undefined) states.push({ value, applied: [...state.applied, next].sort() });
      }
    }
    inFlight.delete(id);
    states = survivors;
  }
  return states.length > 0;
}
