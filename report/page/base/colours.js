// A kernel has one colour in every view.

export const KERNEL_FILLS = Array.from({ length: 10 }, (_, at) => `kernel-${at}`);

/** A name in theme.css. @param {number} position */
export function kernelFill(position) {
  return KERNEL_FILLS[position % KERNEL_FILLS.length];
}

/** A background that deepens with `fraction`. @param {string} colour @param {number} fraction */
export function tint(colour, fraction) {
  return `color-mix(in srgb, ${colour} ${(Math.min(fraction, 1) * 100).toFixed(1)}%, transparent)`;
}
