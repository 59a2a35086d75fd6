// A kernel has one colour in every view, and so has a category.

export const KERNEL_FILLS = Array.from({ length: 10 }, (_, at) => `kernel-${at}`);

/** A name in theme.css. @param {number} position */
export function kernelFill(position) {
  return KERNEL_FILLS[position % KERNEL_FILLS.length];
}

/** A background that deepens with `fraction`. @param {string} colour @param {number} fraction */
export function tint(colour, fraction) {
  return `color-mix(in srgb, ${colour} ${(Math.min(fraction, 1) * 100).toFixed(1)}%, transparent)`;
}

/** Names in theme.css. @type {Record<Category, string>} */
export const CATEGORY_FILLS = {
  gemm: "kernel-0",
  attention: "kernel-2",
  convolution: "kernel-3",
  normalization: "kernel-9",
  elementwise: "kernel-1",
  reduction: "kernel-7",
  optimizer: "optimizer-fill",
  communication: "device-line",
  copies: "copy-fill",
  other: "other-fill",
  idle: "idle-fill",
};
