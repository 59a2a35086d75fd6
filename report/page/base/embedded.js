// Reads the data that the page carries: JSON, which is gzipped and in base64 when it is large.

/** @param {string} id @returns {Promise<unknown>} */
export async function embedded(id) {
  const { type, text } = /** @type {HTMLScriptElement} */ (document.getElementById(id));
  if (type === "application/json") return JSON.parse(text);
  const binary = atob(text);
  const packed = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) packed[at] = binary.charCodeAt(at);
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
