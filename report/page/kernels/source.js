// One source file, with the kernel's samples beside its lines.

import { tint } from "../base/colours.js";
import { button, fill, h } from "../base/dom.js";
import { counted, percent } from "../base/format.js";
import { remark } from "../base/notes.js";
import { stallBar } from "../base/stalls.js";
import { highlighted } from "./highlight.js";

/**
 * What the parts of the kernel view share.
 * @typedef {object} KernelScene
 * @property {Page} page
 * @property {Kernel} kernel
 * @property {KernelCode} code
 * @property {(place: Place) => Spot | undefined} spotAt
 * @property {(place: Place) => void} select
 */

const SHOWN_CONTEXT = 4;
/** A shorter stretch is shown rather than folded. */
const SHORTEST_FOLD = 6;
/** A wait for another line is spelt out from this share of the kernel. */
const NOTED_WAIT = 0.03;

/** @param {KernelScene} scene @param {number} spot @param {string} [text] */
export function spotButton({ code, select }, spot, text = code.spots[spot].label) {
  return button(text, () => select(code.spots[spot].place), { class: "link" });
}

/** For a line whose text is missing. @param {string} ptx */
function ptxInstead(ptx) {
  return [h("span", "faint", "PTX: "), ...highlighted([ptx], "PTX")[0]];
}

/** @param {KernelScene} scene @param {number} file */
export function sourceFile(scene, file) {
  const { path, lines, note } = scene.page.files[file];
  const spots = scene.code.spots.filter((spot) => spot.place[0] === file);
  const sampled = spots.map((spot) => spot.place[1]);
  const numbers = [...new Set([...Object.keys(lines).map(Number), ...sampled])].sort((a, b) => a - b);
  const code = highlighted(
    numbers.map((number) => lines[number] ?? ""),
    path,
  );
  const hottest = Math.max(...spots.map((spot) => Math.max(spot.share.value, spot.caused ?? 0)), Number.MIN_VALUE);
  const near = new Set(
    sampled.flatMap((line) => Array.from({ length: 2 * SHOWN_CONTEXT + 1 }, (_, at) => line + at - SHOWN_CONTEXT)),
  );
  const rowsAt = (/** @type {number} */ at) => [
    ...(at > 0 && numbers[at] > numbers[at - 1] + 1 ? [h("div", "fold", "⋯")] : []),
    ...sourceRows(scene, [file, numbers[at]], code[at], hottest),
  ];

  const body = h("div", "code-rows");
  /** @type {Map<number, () => void>} */
  const unfolders = new Map();
  for (let at = 0, end = 0; at < numbers.length; at = end) {
    const isNear = near.has(numbers[at]);
    while (end < numbers.length && near.has(numbers[end]) === isNear) end++;
    const run = Array.from({ length: end - at }, (_, offset) => at + offset);
    const unfold = () => void fill(stretch, run.flatMap(rowsAt));
    const stretch = body.appendChild(h("div"));
    if (isNear || run.length < SHORTEST_FOLD) unfold();
    else {
      stretch.append(button(`⋯ ${counted(run.length, "line")}`, unfold, { class: "fold" }));
      for (const position of run) unfolders.set(numbers[position], unfold);
    }
  }

  /** @param {number} line */
  function mark(line) {
    const find = () => /** @type {HTMLElement | null} */ (body.querySelector(`[data-line="${line}"]`));
    body.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (!find()) unfolders.get(line)?.();
    find()?.setAttribute("aria-current", "true");
    return find();
  }
  const titles = ["Samples", "Stalls", scene.kernel.causes_known ? "Caused" : "", "", ""];
  const element = h(
    "div",
    "",
    note && remark(note),
    h(
      "div",
      "code-scroll",
      h(
        "div",
        "code-row code-head",
        titles.map((title) => h("span", "", title)),
      ),
      body,
    ),
  );
  return { file, element, mark };
}

/** @param {KernelScene} scene @param {Place} place @param {(Node | string)[]} code @param {number} hottest */
function sourceRows(scene, place, code, hottest) {
  const spot = scene.spotAt(place);
  const isCall = spot?.is_call;
  const heat = (/** @type {number} */ share, /** @type {string} */ colour) =>
    h(
      "span",
      { class: "heat", style: { background: tint(colour, ((isCall ? 0.25 : 0.75) * share) / hottest) } },
      share > 0 && percent(share),
    );
  const row = h(
    "div",
    {
      class: "code-row",
      "data-line": place[1],
      "data-sampled": Boolean(spot),
      on: { click: () => scene.select(place) },
    },
    heat(spot?.share.value ?? 0, "var(--hot)"),
    spot ? stallBar(scene.page, spot.stalls, hottest) : h("span"),
    heat(spot?.caused ?? 0, "var(--cause)"),
    h("span", "number", String(place[1])),
    h("code", "", spot?.ptx ? ptxInstead(spot.ptx) : code, isCall && h("span", "tag", "in inlined code")),
  );
  const waits = spot?.waits_elsewhere.filter((tie) => tie.share >= NOTED_WAIT) ?? [];
  const asides = waits.map(({ spot: cause, instruction, share }) => {
    const [file, line] = scene.code.spots[cause].place;
    const target = spotButton(scene, cause, file === place[0] ? `line ${line}` : undefined);
    return h(
      "div",
      "code-row code-aside",
      h("span", "", `↳ ${percent(share)} waits for the ${instruction} on `, target),
    );
  });
  return [row, ...asides];
}
