// Host stacks.

import { h } from "./dom.js";
import { fileName } from "./format.js";

/** Outermost first. @param {Profile} profile @param {number | null} stack */
export function framesOf({ stacks }, stack) {
  const frames = [];
  for (let node = stack === null ? null : stacks.stacks[stack][0]; node !== null; node = stacks.node_parents[node]) {
    frames.push(stacks.frames[stacks.node_frames[node]]);
  }
  return frames.reverse();
}

/** The innermost frame of the user's own code. @param {Profile} profile @param {number | null} stack */
export function siteOf({ stacks }, stack) {
  const frame = stack === null ? null : stacks.stacks[stack][1];
  return frame === null ? null : stacks.frames[frame];
}

/** @param {Frame} frame */
function framePlace({ file, line }) {
  return file === null ? "" : fileName(file) + (line === null ? "" : `:${line}`);
}

/** `step (train.py:12)`. @param {Frame | null} frame */
export function frameText(frame) {
  return frame === null ? "" : frame.file === null ? frame.name : `${frame.name} (${framePlace(frame)})`;
}

/** Innermost first. @param {Profile} profile @param {number} stack */
export function stackList(profile, stack) {
  const [, , borrowed, truncated] = profile.stacks.stacks[stack];
  const site = siteOf(profile, stack);
  const items = framesOf(profile, stack).map((frame, depth) =>
    h(
      "li",
      { class: frame === site ? "site" : "", title: frame.file },
      h("span", frame.python ? "python" : "", frame.name),
      h("small", "", framePlace(frame) || frame.image, depth < borrowed && " · on the thread that waited"),
    ),
  );
  return h("ol", "stack", items.reverse(), truncated && h("li", "", h("small", "", "outer frames are missing")));
}
