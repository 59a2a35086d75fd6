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
    history.replaceState(null, "", link(view, { ...Object.fromEntries(state), ...changes }));
  } catch {
    // Sandboxed frames forbid this, and Safari limits its rate. Only the link goes stale.
  }
}

/** @param {Profile} profile @param {Kernel} kernel @param {Place | null} [place] */
export function kernelLink(profile, kernel, place) {
  return link("kernel", { id: kernel.id, file: place && profile.files[place[0]].path, line: place?.[1] });
}
