// The two 16-bit float formats, which differ only in where the exponent ends.

/** The bits after the binary point of a 16-bit float; undefined for any other dtype. */
export function fractionBits(dtype: string): number | undefined {
  return dtype === "float16" ? 10 : dtype === "bfloat16" ? 7 : undefined;
}

function layout(fraction: number) {
  const one = 1 << fraction;
  return { one, infinity: 0x8000 - one, leastExponent: 2 - (1 << (14 - fraction)) };
}

/** The bits of the nearest 16-bit float; ties go to even. */
export function encodeHalf(value: number, fraction: number): number {
  const { one, infinity, leastExponent } = layout(fraction);
  if (Number.isNaN(value)) return infinity | (one >> 1);
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (magnitude === Infinity) return sign | infinity;
  const exponent = Math.max(Math.floor(Math.log2(magnitude)), leastExponent);
  const exact = magnitude / 2 ** (exponent - fraction);
  const rounded = exact % 1 === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
  // The leading one of `rounded` carries into the exponent's field.
  return sign | Math.min((exponent - leastExponent) * one + rounded, infinity);
}

/** The number that the bits of a 16-bit float stand for. */
export function decodeHalf(bits: number, fraction: number): number {
  const { one, infinity, leastExponent } = layout(fraction);
  const sign = bits & 0x8000 ? -1 : 1;
  const magnitude = bits & 0x7fff;
  if (magnitude >= infinity) return magnitude === infinity ? sign * Infinity : NaN;
  const steps = Math.max((magnitude >> fraction) - 1, 0);
  return sign * (magnitude - steps * one) * 2 ** (leastExponent + steps - fraction);
}
