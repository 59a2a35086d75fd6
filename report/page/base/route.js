// The address after `#` holds the view and its state, as in `#kernel?id=gather&line=31`.

/** @typedef {Record<string, string | number | null | undefined>} RouteState */

export function currentRoute() {
  const [view, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { view, state: new URLSearchParams(query) };
}

/** @param {string} view @param {RouteState} [state] */
export function link(view, state = {}) {
  const set = Object.entries(state).filter(([, value]) => value || value === 0);
  const query = new URLSearchParams(set.map(([name, value]) => [name, String(value)])).toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

/** Notes a change that the view has already made, without a step in the history. @param {RouteState} changes */
export function remember(changes) {
  const { view, state } = currentRoute();
  try {
    history.replaceState(history.state, "", link(view, { ...Object.fromEntries(state), ...changes }));
  } catch {
    // Sandboxed frames forbid this, and Safari limits its rate. Only the link goes stale.
  }
}

/** Names this step in the history, which keeps its name when Back returns to it. */
export function historyStep() {
  const step = history.state ?? Math.random();
  try {
    history.replaceState(step, "");
  } catch {
    // As above. Only the scroll position is lost.
  }
  return step;
}
