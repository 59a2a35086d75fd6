// The stretch of time that is on screen.

const NARROWEST_VIEW_NS = 100;

export class Viewport {
  fromNs = 0;
  toNs = 0;

  /** @param {number} endNs Of the run. @param {() => void} changed */
  constructor(endNs, changed) {
    this.endNs = Math.max(endNs, NARROWEST_VIEW_NS);
    this.toNs = this.endNs;
    this.changed = changed;
  }

  get widthNs() {
    return this.toNs - this.fromNs;
  }

  /** As near as the run allows. @param {number} fromNs @param {number} toNs @param {number} [margin] Of the width, on each side. */
  show(fromNs, toNs, margin = 0) {
    const widthNs = Math.min(Math.max((toNs - fromNs) * (1 + 2 * margin), NARROWEST_VIEW_NS), this.endNs);
    this.fromNs = Math.min(Math.max((fromNs + toNs - widthNs) / 2, 0), this.endNs - widthNs);
    this.toNs = this.fromNs + widthNs;
    this.changed();
  }

  /** @param {number} factor Below 1 zooms in. @param {number} [aroundNs] Stays where it is. */
  zoom(factor, aroundNs = this.fromNs + this.widthNs / 2) {
    const allowed = Math.max(factor, NARROWEST_VIEW_NS / this.widthNs);
    this.show(aroundNs - (aroundNs - this.fromNs) * allowed, aroundNs + (this.toNs - aroundNs) * allowed);
  }

  /** @param {number} fraction Of the width. */
  pan(fraction) {
    this.show(this.fromNs + fraction * this.widthNs, this.toNs + fraction * this.widthNs);
  }
}

/** Round times, at most `most` of them. @param {number} fromNs @param {number} toNs @param {number} most */
export function ticks(fromNs, toNs, most) {
  const leastNs = Math.max(1, (toNs - fromNs) / Math.max(1, most));
  const power = 10 ** Math.floor(Math.log10(leastNs));
  const stepNs = power * ([1, 2, 5].find((factor) => factor * power >= leastNs) ?? 10);
  const first = Math.ceil(fromNs / stepNs);
  const times = Array.from({ length: Math.ceil(toNs / stepNs) - first }, (_, at) => (first + at) * stepNs);
  return { stepNs, times };
}
