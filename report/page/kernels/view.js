// One kernel: its figures, its source and its callers.

import { button, card, figure, fill, h } from "../base/dom.js";
import { count, counted, duration, fileName, percent, sum } from "../base/format.js";
import { remark } from "../base/notes.js";
import { link, remember } from "../base/route.js";
import { withUnit } from "../base/series.js";
import { stallBar, stallLegend } from "../base/stalls.js";
import { findingsCard } from "../overview/findings.js";
import { callersCard, configsCard } from "./callers.js";
import { lineFacts } from "./inspector.js";
import { hottestPlace, spotsOf } from "./lines.js";
import { listingCard } from "./listing.js";
import { sourceFile } from "./source.js";

/** @param {Profile} profile @param {URLSearchParams} state */
export function kernelView(profile, state) {
  const kernel = profile.kernels.find((kernel) => kernel.id === state.get("id"));
  if (!kernel) {
    return h(
      "p",
      "empty",
      "This profile has no such kernel. ",
      h("a", { href: link("kernels") }, "See those that it has."),
    );
  }
  return [
    kernelHead(profile, kernel),
    h("div", "notes", caveats(kernel).map(remark)),
    kernel.stalls.length > 0 && codePanes(profile, kernel, state),
    findingsCard(profile, kernel.findings),
    h("div", "pairs", callersCard(profile, kernel), configsCard(kernel)),
  ];
}

/** @param {Profile} profile @param {Kernel} kernel */
function kernelHead(profile, kernel) {
  const share = kernel.time_ns ? percent(kernel.time_ns / sum(profile.kernels, (other) => other.time_ns)) : "";
  const range = kernel.min_ns === kernel.max_ns ? "" : `${duration(kernel.min_ns)} to ${duration(kernel.max_ns)}`;
  return h(
    "section",
    "card kernel-head",
    h(
      "div",
      "names",
      h("h2", "", kernel.name),
      kernel.demangled !== kernel.name && h("code", { title: kernel.symbol }, kernel.demangled),
    ),
    h(
      "dl",
      "figures",
      figure("GPU time", duration(kernel.time_ns), share && `${share} of all kernels`),
      figure("Launches", count(kernel.launches)),
      figure("Mean", duration(kernel.mean_ns), range),
      figure("Samples", count(kernel.samples)),
      kernel.counters?.map(({ label, unit, value }) => figure(label, withUnit(value, unit))),
    ),
    kernel.stalls.length > 0 &&
      h("div", "stalls", stallBar(profile, kernel.stalls), stallLegend(profile, kernel.stalls)),
  );
}

/** @param {Kernel} kernel */
function caveats({ samples, few_samples, lines, unplaced, untimed, debug_info, debug_forced }) {
  const debugCure = debug_forced ? " gpuprof forced that; the overview's notes say how to turn it off." : "";
  return [
    samples === null && "This kernel was not sampled, so it has no lines or stalls. The overview's notes say why.",
    samples === 0 && "No sample fell in this kernel. Run it for longer, or record with a lower `--period`.",
    samples &&
      few_samples &&
      `Only ${counted(samples, "sample")}: too few to trust the shares. Run it for longer, or record with a lower \`--period\`.`,
    samples &&
      lines.length === 0 &&
      "This kernel has no line table in the profile. The overview's notes say how to get one.",
    lines.length > 0 &&
      unplaced >= 0.005 &&
      `${percent(unplaced)} of the samples fell on instructions that have no line.`,
    debug_info &&
      `Built with debug info and so without the optimizer: its times and stalls are not those of a normal build.${debugCure}`,
    untimed > 0 && `The timings leave out ${counted(untimed, "launch", "launches")} with no valid times.`,
  ].filter((caveat) => typeof caveat === "string");
}

/** @param {Profile} profile @param {Kernel} kernel @param {URLSearchParams} state */
function codePanes(profile, kernel, state) {
  const scene = { profile, kernel, spots: spotsOf(kernel), select };
  const [listing, hottest] = [listingCard(scene), hottestPlace(kernel)];
  if (!hottest) {
    queueMicrotask(() => listing.mark(null));
    return listing.element;
  }
  const spots = [...scene.spots.values()].sort((a, b) => b.share - a.share);
  const files = [...new Set([hottest[0], ...spots.map((spot) => spot.place[0])])];
  const [tabs, facts] = [
    h("div", "segments"),
    h("section", { class: "card inspector", "aria-label": "Line", "aria-live": "polite" }),
  ];
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    const lines = spots
      .filter(({ place }) => place[0] === chosen[0])
      .map(({ place }) => place[1])
      .sort((a, b) => a - b);
    const next =
      event.key === "ArrowDown" ? lines.find((line) => line > chosen[1]) : lines.findLast((line) => line < chosen[1]);
    if (next !== undefined) select([chosen[0], next]);
    event.preventDefault();
  };
  const pane = h("div", {
    class: "source",
    tabindex: 0,
    role: "group",
    "aria-label": "Source lines; the arrow keys choose one",
    on: { keydown },
  });
  /** @type {ReturnType<typeof sourceFile> | undefined} */
  let shown;
  const linked = files.find((file) => profile.files[file].path === state.get("file"));
  const line = Number(state.get("line"));
  /** @type {Place} */
  let chosen = linked !== undefined && Number.isInteger(line) ? [linked, line] : hottest;

  /** @param {Place} place */
  function select(place) {
    remember({ file: profile.files[place[0]].path, line: place[1] });
    show(place)?.scrollIntoView({ block: "nearest", inline: "start" });
    pane.focus({ preventScroll: true });
  }
  /** @param {Place} place */
  function show(place) {
    chosen = place;
    if (shown?.file !== place[0]) {
      shown = sourceFile(scene, place[0]);
      fill(pane, shown.element);
      fill(tabs, files.map(fileTab));
    }
    fill(facts, lineFacts(scene, place));
    listing.mark(place);
    return shown.mark(place[1]);
  }
  /** @param {number} file */
  function fileTab(file) {
    const open = () => select(spots.find(({ place }) => place[0] === file)?.place ?? chosen);
    const { path } = profile.files[file];
    return button(fileName(path), open, { title: path, "aria-pressed": String(file === chosen[0]) });
  }
  // Scrolling needs the panes to be in the document.
  queueMicrotask(() => {
    const row = show(chosen);
    const scroller = row?.closest(".code-scroll");
    if (row && scroller) scroller.scrollTop = row.offsetTop - scroller.clientHeight / 2;
  });
  const guide =
    "Samples: where warps were found. Caused: the same, with each wait moved to the line that it waited for. Both include inlined code.";
  return h(
    "div",
    "panes",
    card("Source", tabs, pane, kernel.causes_known && h("p", "hint", guide)),
    h("div", "side", facts, listing.element),
  );
}
