// A kernel has one colour in every view.

/** Hues that stay clear of the amber of copies and the red of idle time. */
const KERNEL_HUES = [165, 250, 300, 205, 135, 275, 185, 325, 228, 115];

/** @param {number} position */
export function kernelColour(position) {
  return `oklch(var(--fill-lightness) var(--fill-chroma) ${KERNEL_HUES[position % KERNEL_HUES.length]})`;
}

/** A background that deepens with `fraction`. @param {string} colour @param {number} fraction */
export function tint(colour, fraction) {
  return `color-mix(in srgb, ${colour} ${(Math.min(fraction, 1) * 100).toFixed(1)}%, transparent)`;
}
