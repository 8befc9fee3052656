// The data that a page or an SVG holds: gzipped, in base64.

/** @param {string} base64 */
export async function unpack(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let index = 0; index < packed.length; index++) packed[index] = binary.charCodeAt(index);
  const { readable, writable } = new DecompressionStream("gzip");
  const [writer, reader] = [writable.getWriter(), readable.getReader()];
  /** @type {Uint8Array[]} */
  const chunks = [];
  const read = async () => {
    for (let next; !(next = await reader.read()).done; ) chunks.push(next.value);
  };
  await Promise.all([writer.write(packed), writer.close(), read()]);

  const bytes = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let filled = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  return bytes;
}
