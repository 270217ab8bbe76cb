export { BackendError, setBackend, type Backend, type Call, type Value } from "./backend.js";
export type { DataTypes, DType, Handle } from "./dtypes.js";
export type { Attribute, AttributeKind, Body, Operator, Slot } from "./operator.js";
export type { Literal, Operand, OperandList, Shape, Subgraph, TensorList } from "./signatures.js";
export type { MaybeTraced, Traced, TracedValue, Tracing } from "./signatures.js";
export { bytesToString, stringToBytes } from "./strings.js";
export { expectDType, isTensor, tensor, toArray } from "./tensor.js";
export type { ElementOf, Tensor, TensorData } from "./tensor.js";
