// The one tooltip.

import { fill, shellPart } from "./dom.js";

/** @param {{clientX: number, clientY: number}} at @param {import("./dom.js").Children[]} content */
export function showTooltip({ clientX, clientY }, ...content) {
  const tooltip = fill(shellPart("#tooltip"), ...content);
  tooltip.hidden = false;
  const { width, height } = tooltip.getBoundingClientRect();
  const left = Math.max(4, Math.min(clientX + 14, innerWidth - width - 20));
  const top = clientY + height + 24 < innerHeight ? clientY + 18 : Math.max(4, clientY - height - 10);
  tooltip.style.translate = `${left}px ${top}px`;
}

export function hideTooltip() {
  shellPart("#tooltip").hidden = true;
}
