// A runtime's strings are bytes, and need not be UTF-8. Where they are not, each byte from 0x80 up
// becomes a lone surrogate, U+DC80 to U+DCFF, which no real text holds.

const ESCAPE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;
const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Any bytes, such as an image file, as an element of a string tensor. */
export function bytesToString(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    const characters = Array.from(bytes, (b) => String.fromCharCode(b < 0x80 ? b : ESCAPE + b));
    return characters.join("");
  }
}

/** The bytes that an element of a string tensor stands for. */
export function stringToBytes(text: string): Uint8Array {
  if (!ESCAPED_BYTE.test(text)) return encoder.encode(text);
  const bytes = new Uint8Array(3 * text.length);
  let length = 0;
  text.split(ESCAPED_BYTE).forEach((part, index) => {
    if (index % 2) bytes[length++] = part.charCodeAt(0) - ESCAPE;
    else if (part) length += encoder.encodeInto(part, bytes.subarray(length)).written;
  });
  return bytes.slice(0, length);
}
