import { BackendError } from "../../runtime/backend.js";

// In the order of the DataType enum in types.proto.
const NAMES = `invalid float32 float64 int32 uint8 int16 int8 string complex64 int64 bool qint8
  quint8 qint32 bfloat16 qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64
  float8_e5m2 float8_e4m3fn float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2fnuz int4 uint4 int2
  uint2 float4_e2m1fn`.split(/\s+/);
const CODES = new Map<string | number, number>(NAMES.map((name, code) => [name, code]));

/** TensorFlow's integer code for a dtype. */
export function dtypeCode(dtype: string): number {
  const code = CODES.get(dtype);
  if (!code) throw new BackendError("UNIMPLEMENTED", `TensorFlow has no dtype ${dtype}`);
  return code;
}

/** The dtype that has a code. */
export function dtypeName(code: number): string {
  return NAMES[code] ?? `dtype ${code}`;
}
