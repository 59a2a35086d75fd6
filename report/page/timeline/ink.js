// A row's spans as pixels. Each column is filled as high as the share of its time that spans take, at any zoom.

import { positionsIn } from "./rows.js";

/**
 * @typedef {object} Inks
 * @property {number[][]} colours Red, green and blue. They are stacked in this order, from the bottom.
 * @property {Uint8Array} ofLabel Positions in `colours`.
 * @property {number} dim The colour of what a search does not match, which leaves no mark.
 */

/**
 * `marks` are the columns in which anything happened, however briefly.
 * @param {import("./rows.js").Spans} row @param {Stretch} stretch @param {Inks} inks
 * @param {number} width @param {number} height In the device's pixels.
 */
export function inkRow(row, stretch, inks, width, height) {
  const { shares, marks } = columnShares(row, stretch, inks, width);
  const image = new ImageData(width, height);
  const [kinds, column] = [inks.colours.length, new Float32Array(4 * height)];
  for (let x = 0; x < width; x++) {
    let whole = 0;
    for (let kind = 0; kind < kinds; kind++) whole += shares[x * kinds + kind];
    if (whole === 0) continue;
    column.fill(0);
    for (let kind = 0, from = 0; kind < kinds; kind++) {
      const to = from + (shares[x * kinds + kind] / Math.max(1, whole)) * height;
      for (let y = Math.floor(from); to > from && y < to && y < height; y++) {
        const cover = Math.min(to, y + 1) - Math.max(from, y);
        for (let channel = 0; channel < 3; channel++) column[4 * y + channel] += cover * inks.colours[kind][channel];
        column[4 * y + 3] += cover;
      }
      from = to;
    }
    for (let y = 0; y < height && column[4 * y + 3] > 0; y++) {
      const pixel = 4 * ((height - 1 - y) * width + x);
      const cover = column[4 * y + 3];
      for (let channel = 0; channel < 3; channel++) image.data[pixel + channel] = column[4 * y + channel] / cover;
      image.data[pixel + 3] = 255 * cover;
    }
  }
  return { image, marks };
}

/**
 * A block's time is spread evenly over it.
 * @param {import("./rows.js").Spans} row @param {Stretch} stretch @param {Inks} inks @param {number} width
 */
function columnShares(row, stretch, { colours, ofLabel, dim }, width) {
  const [{ starts, ends, totals, labels }, { fromNs, toNs }, kinds] = [row, stretch, colours.length];
  const [shares, marks, scale] = [new Float32Array(width * kinds), new Uint8Array(width), width / (toNs - fromNs)];
  const [first, end] = positionsIn(row, stretch);
  for (let at = first; at < end; at++) {
    if (ends[at] < fromNs) continue;
    const left = Math.max(0, (starts[at] - fromNs) * scale);
    const right = Math.min(width, (ends[at] - fromNs) * scale);
    const kind = ofLabel[labels[at]];
    const density = totals[at] / (ends[at] - starts[at] || 1);
    let x = Math.floor(left);
    do {
      shares[x * kinds + kind] += density * (Math.min(right, x + 1) - Math.max(left, x));
      if (kind !== dim) marks[x] = 1;
    } while (++x < right);
  }
  return { shares, marks };
}
