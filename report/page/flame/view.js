// The flame graph's modes, search and zoom.

import { button, checkBox, fill, h, legendKey } from "../base/dom.js";
import { embedded } from "../base/embedded.js";
import { percent } from "../base/format.js";
import { onKeys } from "../base/keys.js";
import { kernelLink, siteLink } from "../base/links.js";
import { withCode } from "../base/notes.js";
import { currentRoute, link, remember } from "../base/route.js";
import { searchBox } from "../base/search.js";
import { FLAME_KINDS, flameFacts, flameGraph } from "./graph.js";
import { boxMatcher, counterpart, matchingBoxes, pathTo, unpackFlame } from "./tree.js";

const FLAME_MODES = [
  {
    id: "gpu",
    title: "GPU time",
    about:
      "From the host code that launched the work, through kernels, to their lines. Where a kernel has several callers, its lines are divided among them by GPU time: an estimate, unless recorded with --exact.",
    none: "No GPU work was timed.",
  },
  {
    id: "host",
    title: "Host samples",
    about: "Where host threads ran, summed over all threads.",
    none: "There are no samples of running threads. If host sampling failed, the overview's notes say why.",
  },
  {
    id: "idle",
    title: "Idle blame",
    about: "Time in which a GPU had no work, by what the thread that launched its next work was doing.",
    none: "No idle time was seen.",
  },
];
const FLAME_OPTIONS = { python: "Python frames only", ranges: "By NVTX range", blocked: "With blocked time" };
const FLAME_HELP = " Click or Enter zooms, the arrow keys move, Escape shows everything.";

/** @type {Flames | undefined} */
let unpackedFlames;

/** @param {Page} page @param {URLSearchParams} state @param {AbortSignal} signal */
export async function flameView(page, state, signal) {
  const { labels, graphs: all } = (unpackedFlames ??= /** @type {Flames} */ (await embedded("flames")));
  const mode = FLAME_MODES.find(({ id }) => id === state.get("mode")) ?? FLAME_MODES[0];
  const graphs = all.filter((graph) => graph.mode === mode.id);
  const offered = Object.entries(FLAME_OPTIONS).filter(([name]) =>
    graphs.some(({ options }) => options.includes(name)),
  );
  const ticked = new Set(offered.map(([name]) => name).filter((name) => state.has(name)));
  const [graph, status, facts] = [flameGraph(zoomTo), h("span", { role: "status" }), h("div", "selection")];
  const [body, legend, help] = [h("div", "flame-scroll"), h("div", "legend"), h("p", "hint")];
  /** @type {import("./tree.js").FlameBox[]} */
  let found = [];
  const search = searchBox("Search frames", searched, (backwards) => {
    const at = found.indexOf(zoomed);
    const next = found.at(backwards ? Math.max(at, 0) - 1 : (at + 1) % found.length);
    if (next) zoomTo(next);
  });
  let tree = grow();
  let zoomed = tree.boxes[0];
  for (const step of state.get("zoom")?.split(".") ?? []) zoomed = zoomed.children[Number(step)] ?? zoomed;

  function grow() {
    const isChosen = (/** @type {FlameGraph} */ { options }) =>
      options.length === ticked.size && options.every((name) => ticked.has(name));
    const chosen = graphs.find(isChosen) ?? graphs[0];
    const grown = unpackFlame(labels, chosen);
    const kinds = [...new Set(grown.boxes.slice(1).map(({ label }) => FLAME_KINDS[label.kind]))];
    fill(
      legend,
      kinds.map(({ colour, words }) => legendKey(colour, words)),
    );
    fill(body, grown.boxes[0].weight > 0 ? graph.element : h("p", "empty", mode.none));
    fill(help, mode.about, FLAME_HELP, chosen.note && withCode(` ${chosen.note}`));
    return grown;
  }
  /** @param {import("./tree.js").FlameBox} box */
  function zoomTo(box) {
    zoomed = box;
    const steps = pathTo(box).map((step) => step.parent?.children.indexOf(step));
    remember({ zoom: steps.slice(1).join(".") });
    show();
    graph.elementOf(box)?.scrollIntoView({ block: "nearest" });
  }
  /** Scrolls to the widest match that is drawn. If none is, it zooms to the caller of the widest. */
  function searched() {
    show();
    const drawn = found.find(graph.elementOf);
    if (drawn) graph.elementOf(drawn)?.scrollIntoView({ block: "nearest" });
    else if (found[0]?.parent) zoomTo(found[0].parent);
    if (found[0] && !found.some(graph.elementOf)) zoomTo(found[0]);
  }
  function show() {
    const [[root], matches] = [tree.boxes, search.query() ? boxMatcher(page, search.query()) : null];
    if (root.weight === 0) return void [facts, status].forEach((part) => fill(part));
    found = matches ? matchingBoxes(tree, matches) : [];
    const weight = found.reduce((sum, box) => sum + box.weight, 0);
    fill(status, matches && (weight ? `${tree.describe(weight)} match, ${percent(weight / root.weight)}` : "No match"));
    const { kernel, place, frame } = zoomed.label;
    const href = kernel === null ? siteLink(page, frame) : kernelLink(page, kernel, place);
    fill(
      facts,
      flameFacts(tree, zoomed),
      href && h("a", { href }, kernel === null ? "Open the line" : "Open the kernel"),
    );
    graph.draw(tree, zoomed, matches);
  }
  const options = offered.map(([name, words]) =>
    checkBox(words, ticked.has(name), (checked) => {
      if (checked) ticked.add(name);
      else ticked.delete(name);
      remember({ [name]: checked ? 1 : null });
      zoomTo(counterpart((tree = grow()), zoomed));
    }),
  );
  const switchTo = (/** @type {string} */ id) => {
    location.hash = link("flame", { ...Object.fromEntries(currentRoute().state), mode: id, zoom: null });
  };
  const modes = FLAME_MODES.map(({ id, title }) =>
    button(title, () => switchTo(id), { "aria-pressed": String(id === mode.id) }),
  );
  show();
  // Scrolling needs the graph to be in the document.
  if (!state.has("zoom")) requestAnimationFrame(() => signal.aborted || found.length === 0 || searched());
  onKeys({ Escape: () => zoomTo(tree.boxes[0]) }, signal);
  const toolbar = h("div", "card-head", h("div", "segments", modes), options, h("div", "aside", status, search.box));
  return h("section", "card", toolbar, facts, body, legend, help);
}
