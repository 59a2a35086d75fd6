// The flame graph's modes, search and zoom.

import { checkBox, fill, h, legendKey, searchBox } from "../base/dom.js";
import { percent } from "../base/format.js";
import { currentRoute, link, remember } from "../base/route.js";
import { flameFacts, flameGraph, matchedWeight } from "./graph.js";
import { FLAME_COLOURS, gpuTree, hostTree, idleTree } from "./tree.js";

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

/** @param {Profile} profile @param {URLSearchParams} state */
export function flameView(profile, state) {
  const mode = FLAME_MODES.find(({ id }) => id === state.get("mode")) ?? FLAME_MODES[0];
  const [graph, status, facts] = [flameGraph(zoomTo), h("span", { role: "status" }), h("div", "selection")];
  const [body, legend] = [h("div", "flame-scroll"), h("div", "legend")];
  const ticked = new Set(["python", "ranges", "blocked"].filter((name) => state.has(name)));
  const search = searchBox("Search frames", state.get("q") ?? "", (query) => {
    remember({ q: query });
    show();
  });
  let zoomed = grow();
  for (const step of state.get("zoom")?.split(".") ?? []) zoomed = zoomed.children[Number(step)] ?? zoomed;

  function grow() {
    const options = { pythonOnly: ticked.has("python"), byRange: ticked.has("ranges") };
    const root =
      mode.id === "gpu"
        ? gpuTree(profile, options)
        : mode.id === "host"
          ? hostTree(profile, options, ticked.has("blocked"))
          : idleTree(profile, options);
    const nodes = new Set(root.children);
    for (const node of nodes) node.children.forEach((child) => nodes.add(child));
    const kinds = new Set([...nodes].map((node) => node.kind));
    fill(
      legend,
      [...kinds].map((kind) => legendKey(FLAME_COLOURS[kind], kind)),
    );
    fill(body, root.weight > 0 ? graph.element : h("p", "empty", mode.none));
    return root;
  }
  /** @param {import("./tree.js").FlameNode} node */
  function zoomTo(node) {
    zoomed = node;
    remember({
      zoom: node.path
        .slice(1)
        .map((step) => step.parent?.children.indexOf(step))
        .join("."),
    });
    show();
  }
  function show() {
    const [root] = zoomed.path;
    if (root.weight === 0) return void fill(facts);
    const weight = search.value.trim() ? matchedWeight(root, search.value) : null;
    fill(
      status,
      weight !== null && (weight > 0 ? `${root.describe(weight)} match, ${percent(weight / root.weight)}` : "No match"),
    );
    fill(facts, flameFacts(zoomed, root), zoomed.href && h("a", { href: zoomed.href }, "Open the kernel"));
    graph.draw(zoomed, search.value);
  }
  /** @param {string} name @param {string} label */
  const option = (name, label) =>
    checkBox(label, ticked.has(name), (checked) => {
      if (checked) ticked.add(name);
      else ticked.delete(name);
      remember({ [name]: checked ? 1 : null });
      zoomTo(grow());
    });
  const switchTo = (/** @type {string} */ id) => {
    location.hash = link("flame", { ...Object.fromEntries(currentRoute().state), mode: id, zoom: null });
  };
  show();
  const modes = FLAME_MODES.map(({ id, title }) =>
    h("button", { type: "button", "aria-pressed": String(id === mode.id), on: { click: () => switchTo(id) } }, title),
  );
  const toolbar = h(
    "div",
    "card-head",
    h("div", "segments", modes),
    profile.stacks.frames.some((frame) => frame.python) && option("python", "Python frames only"),
    mode.id === "gpu" && profile.ranges.length > 0 && option("ranges", "By NVTX range"),
    mode.id === "host" && !profile.host_event && option("blocked", "With blocked time"),
    h("div", "aside", status, search),
  );
  const help = h("p", "hint", mode.about, " Click or Enter zooms, the arrow keys move, Escape shows everything.");
  return h("section", "card", toolbar, facts, body, legend, help);
}
