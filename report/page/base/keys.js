// Keys that work wherever the focus is, unless something is being typed.

/**
 * Letters count in either case. An action that returns false leaves the key to the browser.
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions @param {AbortSignal} [signal]
 */
export function onKeys(actions, signal) {
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    const isTyped = event.target instanceof HTMLInputElement && event.target.type === "search";
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (isTyped || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, key)) return;
    if (actions[key](event) !== false) event.preventDefault();
  };
  addEventListener("keydown", keydown, { signal });
}
