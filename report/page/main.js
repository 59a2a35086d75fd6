// Shows the view that the address names.

import { fill, h, shellPart } from "./base/dom.js";
import { embedded } from "./base/embedded.js";
import { currentRoute, link } from "./base/route.js";
import { followTheme } from "./base/theme.js";
import { hideTooltip } from "./base/tooltip.js";
import { diffKernelView } from "./diff/kernel.js";
import { diffView } from "./diff/summary.js";
import { flameView } from "./flame/view.js";
import { kernelsView } from "./kernels/table.js";
import { kernelView } from "./kernels/view.js";
import { overviewView } from "./overview/view.js";
import { ranksView } from "./ranks/view.js";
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

/** @param {Profile} profile @returns {View<Profile>[]} */
function profileViews(profile) {
  const hasWork = profile.kernels.length + profile.work.length + profile.host.length > 0;
  return [
    { id: "overview", title: "Overview", render: overviewView },
    ...(profile.kernels.length > 0 ? [{ id: "kernels", title: "Kernels", render: kernelsView }] : []),
    { id: "kernel", under: "kernels", render: kernelView },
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
  let visit = new AbortController();
  async function show() {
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
    scrollTo(0, 0);
    if (hadFocus) main.focus({ preventScroll: true });
  }
  addEventListener("hashchange", show);
  addEventListener("keydown", (event) => {
    if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "/") {
      main.querySelector(/** @type {"input"} */ ("input[type=search]"))?.focus();
      event.preventDefault();
    }
    [...tabs.values()][Number(event.key) - 1]?.click();
  });
  return show();
}

followTheme();
fill(shellPart("main"));
try {
  if (document.getElementById("diff")) {
    await run(/** @type {Diff} */ (await embedded("diff")), DIFF_VIEWS);
  } else {
    const profile = /** @type {Profile} */ (await embedded("profile"));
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
