// Shows the view that the address names.

import { fill, h, shellPart } from "./base/dom.js";
import { embedded } from "./base/embedded.js";
import { onKeys } from "./base/keys.js";
import { currentRoute, historyStep, link } from "./base/route.js";
import { followTheme } from "./base/theme.js";
import { hideTooltip } from "./base/tooltip.js";
import { diffKernelView } from "./diff/kernel.js";
import { diffView } from "./diff/summary.js";
import { flameView } from "./flame/view.js";
import { kernelsView } from "./kernels/table.js";
import { kernelView } from "./kernels/view.js";
import { overviewView } from "./overview/view.js";
import { ranksView } from "./ranks/view.js";
import { siteView } from "./site/view.js";
import { timelineView } from "./timeline/view.js";

/**
 * @template Data
 * @typedef {object} View
 * @property {string} id
 * @property {string} [title] Gives it a tab.
 * @property {string} [under] The tab of a view that has none.
 * @property {(data: Data, state: URLSearchParams, left: AbortSignal) => Content | Promise<Content>} render
 */
/** @typedef {import("./base/dom.js").Children} Content */

/** @type {View<Diff>[]} */
const DIFF_VIEWS = [
  { id: "diff", title: "Comparison", render: diffView },
  { id: "kernel", under: "diff", render: diffKernelView },
];

/** @param {Page} profile @returns {View<Page>[]} */
function profileViews(profile) {
  const hasWork =
    profile.kernels.length + profile.transfers.length + profile.ranges.length + profile.summary.host_samples > 0;
  return [
    { id: "overview", title: "Overview", render: overviewView },
    ...(profile.kernels.length > 0 ? [{ id: "kernels", title: "Kernels", render: kernelsView }] : []),
    { id: "kernel", under: "kernels", render: kernelView },
    { id: "site", under: "overview", render: siteView },
    ...(hasWork ? [{ id: "flame", title: "Flame graph", render: flameView }] : []),
    ...(hasWork ? [{ id: "timeline", title: "Timeline", render: timelineView }] : []),
    ...(profile.ranks.length > 1 ? [{ id: "ranks", title: "Ranks", render: ranksView }] : []),
  ];
}

/** @template Data @param {Data} data @param {View<Data>[]} views */
function run(data, views) {
  const main = shellPart("main");
  const tabs = new Map(
    views.filter((view) => view.title).map(({ id, title }) => [id, h("a", { href: link(id) }, title)]),
  );
  fill(shellPart("nav"), [...tabs.values()]);
  let [visit, step] = [new AbortController(), 0];
  /** By step in the history. The browser would restore it before the view is there. */
  const scrolled = new Map();
  history.scrollRestoration = "manual";
  async function show() {
    scrolled.set(step, scrollY);
    step = historyStep();
    const route = currentRoute();
    const view = views.find(({ id }) => id === route.view) ?? views[0];
    visit.abort();
    const { signal } = (visit = new AbortController());
    for (const [id, tab] of tabs) tab.ariaCurrent = id === (view.under ?? view.id) ? "page" : null;
    hideTooltip();
    // A view may measure itself in a microtask, so it goes in at once unless it has to load.
    const rendered = view.render(data, route.state, signal);
    const content = rendered instanceof Promise ? await rendered : rendered;
    if (signal.aborted) return;
    const hadFocus = main.contains(document.activeElement);
    fill(main, content).dataset.view = view.id;
    scrollTo(0, scrolled.get(step) ?? 0);
    if (hadFocus) main.focus({ preventScroll: true });
  }
  addEventListener("hashchange", show);
  const searchField = () => main.querySelector(/** @type {"input"} */ ("input[type=search]"));
  /** A view with nothing to search passes that to the list of kernels. */
  function search() {
    const list = tabs.get("kernels") ?? tabs.get("diff");
    if (searchField() || !list) return searchField()?.focus();
    addEventListener("hashchange", () => searchField()?.focus(), { once: true });
    list.click();
  }
  onKeys({ "/": search, ...Object.fromEntries([...tabs.values()].map((tab, at) => [at + 1, () => tab.click()])) });
  return show();
}

followTheme();
fill(shellPart("main"));
try {
  if (document.getElementById("diff")) {
    await run(/** @type {Diff} */ (await embedded("diff")), DIFF_VIEWS);
  } else {
    const profile = /** @type {Page} */ (await embedded("profile"));
    await run(profile, profileViews(profile));
  }
} catch (error) {
  fill(
    shellPart("main"),
    h(
      "p",
      "empty",
      `This report cannot be shown (${error}). It needs a browser from 2024 or later, and the whole file.`,
    ),
  );
  throw error;
}
