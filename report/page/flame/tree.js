// The trees behind the flame graphs.

import { kernelColour } from "../base/colours.js";
import { counted, duration } from "../base/format.js";
import { kernelLink } from "../base/route.js";
import { frameText, framesOf } from "../base/stacks.js";
import { placeText } from "../kernels/lines.js";

/** @typedef {{ pythonOnly: boolean, byRange: boolean }} FlameOptions */

export const FLAME_COLOURS = {
  native: "var(--native)",
  Python: "var(--python)",
  "NVTX range": "var(--range)",
  kernel: kernelColour(0),
  "device line": "var(--device-line)",
  copy: "var(--copy-fill)",
  waiting: "var(--idle-fill)",
};

export class FlameNode {
  /** Nanoseconds, or samples of an event that is not time. */
  weight = 0;
  /** The root's puts a weight into words. @type {(weight: number) => string} */
  describe = duration;
  /** Divided by GPU time rather than measured. */
  estimated = false;
  /** @type {Map<string, FlameNode>} */
  #byKey = new Map();
  /** @type {FlameNode[] | undefined} */
  #ranked;

  /** @param {FlameNode | null} parent @param {string} name @param {keyof typeof FLAME_COLOURS} kind */
  constructor(parent, name, kind, detail = "", href = "") {
    this.parent = parent;
    this.name = name;
    this.kind = kind;
    this.detail = detail;
    this.href = href;
  }

  /** Adds weight to a child, and returns it. @param {number} weight @param {string} name @param {FlameNode["kind"]} kind */
  add(weight, name, kind, detail = "", href = "") {
    const key = `${kind}\0${name}\0${href}`;
    const child = this.#byKey.get(key) ?? new FlameNode(this, name, kind, detail, href);
    this.#byKey.set(key, child);
    child.weight += weight;
    return child;
  }

  /** Widest first. Only for a finished tree. */
  get children() {
    return (this.#ranked ??= [...this.#byKey.values()].sort((a, b) => b.weight - a.weight));
  }

  /** From the root to this node. */
  get path() {
    /** @type {FlameNode[]} */
    const path = [this];
    for (let node = this.parent; node; node = node.parent) path.push(node);
    return path.reverse();
  }
}

/** @param {FlameNode} node @param {number} weight @param {Frame[]} frames @param {FlameOptions} options */
function addFrames(node, weight, frames, { pythonOnly }) {
  const kept = pythonOnly && frames.some((frame) => frame.python) ? frames.filter((frame) => frame.python) : frames;
  return kept.reduce(
    (parent, frame) =>
      parent.add(weight, frameText(frame), frame.python ? "Python" : "native", frame.file ?? frame.image),
    node,
  );
}

/** GPU time, from host frames through kernels to device lines. @param {Profile} profile @param {FlameOptions} options */
export function gpuTree(profile, options) {
  const root = new FlameNode(null, "all GPU work", "native");
  /** @type {Map<FlameNode, { kernel: Kernel, parts: Work[] }>} */
  const launched = new Map();
  for (const work of profile.work) {
    const { time_ns: weight, what } = work;
    const ranges = [];
    for (let at = options.byRange ? work.range : null; at !== null; at = profile.ranges[at].parent) ranges.push(at);
    root.weight += weight;
    const inRange = ranges.reduceRight((parent, at) => parent.add(weight, profile.ranges[at].name, "NVTX range"), root);
    const caller = addFrames(inRange, weight, framesOf(profile, work.stack), options);
    if (typeof what === "string") caller.add(weight, what, "copy");
    else {
      const kernel = profile.kernels[what];
      const node = caller.add(weight, kernel.name, "kernel", "", kernelLink(profile, kernel));
      if (!launched.has(node)) launched.set(node, { kernel, parts: [] });
      launched.get(node)?.parts.push(work);
    }
  }
  for (const [node, { kernel, parts }] of launched) addDeviceLines(profile, node, kernel, parts);
  return root;
}

/** @param {Profile} profile @param {FlameNode} node @param {Kernel} kernel @param {Work[]} parts */
function addDeviceLines(profile, node, kernel, parts) {
  const measured = parts.every((work) => work.lines);
  const times = measured
    ? parts.flatMap(({ lines, time_ns }) => (lines ?? []).map(([line, share]) => [line, share * time_ns]))
    : kernel.lines.map(({ share }, line) => [line, share * node.weight]);
  for (const [line, weight] of times.filter(([, weight]) => weight > 0)) {
    kernel.lines[line].places.reduceRight((parent, place) => {
      const code = profile.files[place[0]].lines[place[1]]?.trim() ?? "";
      const child = parent.add(
        weight,
        `${placeText(profile, place)}  ${code}`,
        "device line",
        "",
        kernelLink(profile, kernel, place),
      );
      child.estimated = !measured && node.weight !== kernel.time_ns;
      return child;
    }, node);
  }
}

/** Host time, summed over threads. @param {Profile} profile @param {FlameOptions} options @param {boolean} withBlocked */
export function hostTree(profile, options, withBlocked) {
  const root = new FlameNode(null, "all threads", "native");
  const event = profile.host_event;
  if (event) root.describe = (samples) => `${counted(samples, "sample")} of ${event}`;
  for (const { stack, blocked, samples, time_ns } of profile.host) {
    if (blocked && (event || !withBlocked)) continue;
    const weight = event ? samples : time_ns;
    root.weight += weight;
    const leaf = addFrames(root, weight, framesOf(profile, stack), options);
    if (blocked) leaf.add(weight, "blocked", "waiting");
  }
  return root;
}

/** GPU idle time, by cause and then by host stack. @param {Profile} profile @param {FlameOptions} options */
export function idleTree(profile, options) {
  const root = new FlameNode(null, "all idle time", "native");
  for (const { cause, stack, time_ns: weight } of profile.idle) {
    root.weight += weight;
    addFrames(root.add(weight, cause, "waiting"), weight, framesOf(profile, stack), options);
  }
  return root;
}
