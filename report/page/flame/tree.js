// The trees behind the flame graphs.

import { kernelColour } from "../base/colours.js";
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
  ns = 0;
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

  /** Adds time to a child, and returns it. @param {number} ns @param {string} name @param {FlameNode["kind"]} kind */
  add(ns, name, kind, detail = "", href = "") {
    const key = `${kind}\0${name}\0${href}`;
    const child = this.#byKey.get(key) ?? new FlameNode(this, name, kind, detail, href);
    this.#byKey.set(key, child);
    child.ns += ns;
    return child;
  }

  /** Widest first. Only for a finished tree. */
  get children() {
    return (this.#ranked ??= [...this.#byKey.values()].sort((a, b) => b.ns - a.ns));
  }

  /** From the root to this node. */
  get path() {
    /** @type {FlameNode[]} */
    const path = [this];
    for (let node = this.parent; node; node = node.parent) path.push(node);
    return path.reverse();
  }
}

/** @param {FlameNode} node @param {number} ns @param {Frame[]} frames @param {FlameOptions} options */
function addFrames(node, ns, frames, { pythonOnly }) {
  const kept = pythonOnly && frames.some((frame) => frame.python) ? frames.filter((frame) => frame.python) : frames;
  return kept.reduce(
    (parent, frame) => parent.add(ns, frameText(frame), frame.python ? "Python" : "native", frame.file ?? frame.image),
    node,
  );
}

/** GPU time, from host frames through kernels to device lines. @param {Profile} profile @param {FlameOptions} options */
export function gpuTree(profile, options) {
  const root = new FlameNode(null, "all GPU work", "native");
  /** @type {Map<FlameNode, { kernel: Kernel, parts: Work[] }>} */
  const launched = new Map();
  for (const work of profile.work) {
    const { time_ns: ns, what } = work;
    const ranges = [];
    for (let at = options.byRange ? work.range : null; at !== null; at = profile.ranges[at].parent) ranges.push(at);
    root.ns += ns;
    const inRange = ranges.reduceRight((parent, at) => parent.add(ns, profile.ranges[at].name, "NVTX range"), root);
    const caller = addFrames(inRange, ns, framesOf(profile, work.stack), options);
    if (typeof what === "string") caller.add(ns, what, "copy");
    else {
      const kernel = profile.kernels[what];
      const node = caller.add(ns, kernel.name, "kernel", "", kernelLink(profile, kernel));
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
    : kernel.lines.map(({ share }, line) => [line, share * node.ns]);
  for (const [line, ns] of times.filter(([, ns]) => ns > 0)) {
    kernel.lines[line].places.reduceRight((parent, place) => {
      const code = profile.files[place[0]].lines[place[1]]?.trim() ?? "";
      const child = parent.add(
        ns,
        `${placeText(profile, place)}  ${code}`,
        "device line",
        "",
        kernelLink(profile, kernel, place),
      );
      child.estimated = !measured && node.ns !== kernel.time_ns;
      return child;
    }, node);
  }
}

/** Host time, summed over threads. @param {Profile} profile @param {FlameOptions} options @param {boolean} withBlocked */
export function hostTree(profile, options, withBlocked) {
  const root = new FlameNode(null, "all threads", "native");
  for (const { stack, blocked, time_ns: ns } of profile.host.filter(({ blocked }) => withBlocked || !blocked)) {
    root.ns += ns;
    const leaf = addFrames(root, ns, framesOf(profile, stack), options);
    if (blocked) leaf.add(ns, "blocked", "waiting");
  }
  return root;
}

/** GPU idle time, by cause and then by host stack. @param {Profile} profile @param {FlameOptions} options */
export function idleTree(profile, options) {
  const root = new FlameNode(null, "all idle time", "native");
  for (const { cause, stack, time_ns: ns } of profile.idle) {
    root.ns += ns;
    addFrames(root.add(ns, cause, "waiting"), ns, framesOf(profile, stack), options);
  }
  return root;
}
