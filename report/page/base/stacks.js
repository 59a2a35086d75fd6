// Host stacks.

import { h } from "./dom.js";
import { siteLink } from "./links.js";

/** Innermost first. @param {Page} page @param {number} stack */
export function stackList(page, stack) {
  const { stacks, frames, node_parents, node_frames } = page.stacks;
  const [innermost, site, borrowed, truncated] = stacks[stack];
  const path = [];
  for (let node = innermost; node !== null; node = node_parents[node]) path.push(node_frames[node]);
  const items = path.map((frame, at) => {
    const [{ label, origin, python }, href] = [frames[frame], siteLink(page, frame)];
    return h(
      "li",
      { class: frame === site ? "site" : "", title: origin },
      h(href ? "a" : "span", { class: python ? "python" : "", href }, label),
      path.length - at <= borrowed && h("small", "", "on the thread that waited"),
    );
  });
  return h("ol", "stack", items, truncated && h("li", "", h("small", "", "outer frames are missing")));
}
