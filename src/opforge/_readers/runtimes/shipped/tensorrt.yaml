# The facts of the table of operators in docs/operators.md of onnx/onnx-tensorrt, at commit 96e7811.
# Nothing here was measured. Double is left out, since it is computed as float.
format: 1
runtime: tensorrt
version: "10.0"
evidence: stated
opsets: {ai.onnx: [9, 20]}
x-floats: &floats [float, float16, bfloat16]
x-numbers: &numbers [float, float16, bfloat16, int32, int64]
x-data: &data [float, float16, bfloat16, int32, int64, bool]
operators:
  Abs: {dtypes: *numbers}
  Acos: {dtypes: *floats}
  Acosh: {dtypes: *floats}
  Add: {dtypes: *numbers}
  And: {dtypes: [bool]}
  ArgMax: {dtypes: *numbers}
  ArgMin: {dtypes: *numbers}
  Asin: {dtypes: *floats}
  Asinh: {dtypes: *floats}
  Atan: {dtypes: *floats}
  Atanh: {dtypes: *floats}
  AveragePool: {dtypes: *floats, ranks: [4, 5], choices: {dilations: [1]}}
  BatchNormalization: {dtypes: *floats}
  Cast: {dtypes: [float, float16, bfloat16, int32, int64, uint8, bool]}
  CastLike: {dtypes: [float, float16, bfloat16, int32, int64, uint8, bool]}
  Ceil: {dtypes: *floats}
  Celu: {dtypes: *floats}
  Clip: {dtypes: *floats}
  Concat: {dtypes: *data}
  Constant: {dtypes: *data, absent: [sparse_value, value_string, value_strings]}
  ConstantOfShape: {dtypes: *data}
  Conv: {dtypes: *floats}
  ConvTranspose: {dtypes: *floats}
  Cos: {dtypes: *floats}
  Cosh: {dtypes: *floats}
  CumSum: {dtypes: *floats, constant: [axis]}
  DeformConv: {dtypes: [float, float16], ranks: [3, 4], note: pads must be symmetric}
  DepthToSpace: {dtypes: *numbers}
  DequantizeLinear: {dtypes: {x: [int8, float8e4m3fn, int4]}, choices: {x_zero_point: [0]}}
  Div: {dtypes: *numbers}
  Dropout: {dtypes: *floats, constant: [training_mode], choices: {training_mode: [0]}}
  Einsum: {dtypes: *floats}
  Elu: {dtypes: *floats}
  Equal: {dtypes: *numbers}
  Erf: {dtypes: *floats}
  Exp: {dtypes: *floats}
  Expand: {dtypes: *data}
  EyeLike: {dtypes: *data, static: [input]}
  Flatten: {dtypes: *data}
  Floor: {dtypes: *floats}
  Gather: {dtypes: *data}
  GatherElements: {dtypes: *data}
  GatherND: {dtypes: *data}
  Gelu: {dtypes: [float, float16, bfloat16, int8, int32, int64]}
  Gemm: {dtypes: *floats}
  GlobalAveragePool: {dtypes: *floats}
  GlobalLpPool: {dtypes: *floats}
  GlobalMaxPool: {dtypes: *floats}
  Greater: {dtypes: *numbers}
  GreaterOrEqual: {dtypes: *numbers}
  GridSample: {dtypes: [float, float16], ranks: [4]}
  GroupNormalization: {dtypes: *floats}
  GRU: {dtypes: *floats, note: both directions need the same activations}
  HardSigmoid: {dtypes: *floats}
  HardSwish: {dtypes: *floats}
  Hardmax: {dtypes: *floats, note: the size along `axis` must be fixed}
  Identity: {dtypes: *data}
  If: {dtypes: *data, note: both branches must give the same ranks}
  InstanceNormalization: {dtypes: *floats}
  IsInf: {dtypes: *floats}
  IsNaN: {dtypes: *numbers}
  LayerNormalization: {dtypes: *floats, absent: [Mean, InvStdDev]}
  LeakyRelu: {dtypes: *floats}
  Less: {dtypes: *numbers}
  LessOrEqual: {dtypes: *numbers}
  Log: {dtypes: *floats}
  LogSoftmax: {dtypes: *floats}
  Loop: {dtypes: *data, note: carried values keep their shapes and scan outputs have fixed lengths}
  LRN: {dtypes: *floats}
  LSTM: {dtypes: *floats, choices: {input_forget: [0], layout: [0]}, note: both directions need the same activations}
  LpNormalization: {dtypes: *floats}
  LpPool: {dtypes: *floats, choices: {dilations: [1]}}
  MatMul: {dtypes: *floats}
  Max: {dtypes: *numbers}
  MaxPool: {dtypes: *floats, ranks: [4, 5], absent: [Indices], choices: {dilations: [1]}}
  Mean: {dtypes: [float, float16, bfloat16, float8e4m3fn, int32, int64]}
  MeanVarianceNormalization: {dtypes: *floats}
  Min: {dtypes: *numbers}
  Mish: {dtypes: [float, float16]}
  Mod: {dtypes: *numbers}
  Mul: {dtypes: *numbers}
  Neg: {dtypes: *numbers}
  NonMaxSuppression: {dtypes: [float, float16]}
  NonZero: {dtypes: [float, float16]}
  Not: {dtypes: [bool]}
  OneHot: {dtypes: {values: *data}, constant: [depth]}
  Or: {dtypes: [bool]}
  Pad: {dtypes: *numbers, constant: [axes]}
  Pow: {dtypes: *floats}
  PRelu: {dtypes: *floats}
  QuantizeLinear: {dtypes: {x: *floats, y: [int8, float8e4m3fn, int4]}, choices: {y_zero_point: [0]}}
  RandomNormal: {dtypes: *floats, note: it ignores `seed`}
  RandomNormalLike: {dtypes: *floats, note: it ignores `seed`}
  RandomUniform: {dtypes: *floats, note: it ignores `seed`}
  RandomUniformLike: {dtypes: *floats, note: it ignores `seed`}
  Range: {dtypes: *numbers}
  Reciprocal: {dtypes: *floats}
  ReduceL1: {dtypes: *numbers, constant: [axes]}
  ReduceL2: {dtypes: *numbers, constant: [axes]}
  ReduceLogSum: {dtypes: *numbers, constant: [axes]}
  ReduceLogSumExp: {dtypes: *numbers, constant: [axes]}
  ReduceMax: {dtypes: *numbers, constant: [axes]}
  ReduceMean: {dtypes: *numbers, constant: [axes]}
  ReduceMin: {dtypes: *numbers, constant: [axes]}
  ReduceProd: {dtypes: *numbers, constant: [axes]}
  ReduceSum: {dtypes: *numbers, constant: [axes]}
  ReduceSumSquare: {dtypes: *numbers, constant: [axes]}
  Relu: {dtypes: *numbers}
  Reshape: {dtypes: *data}
  Resize:
    dtypes: *floats
    choices:
      mode: [nearest, linear]
      coordinate_transformation_mode: [half_pixel, pytorch_half_pixel, tf_half_pixel_for_nn, asymmetric, align_corners]
      keep_aspect_ratio_policy: [stretch]
      antialias: [0]
    except: {present: [axes], unless: {constant: [scales]}}
  ReverseSequence: {dtypes: *data}
  RNN: {dtypes: *floats, note: both directions need the same activations}
  RoiAlign: {dtypes: [float, float16]}
  Round: {dtypes: *floats}
  Scan: {dtypes: *floats}
  Scatter: {dtypes: *numbers}
  ScatterElements: {dtypes: *numbers}
  ScatterND: {dtypes: *numbers, choices: {reduction: [none]}}
  Selu: {dtypes: *floats}
  Shape: {dtypes: *data}
  Shrink: {dtypes: *numbers}
  Sigmoid: {dtypes: *floats}
  Sign: {dtypes: *numbers}
  Sin: {dtypes: *floats}
  Sinh: {dtypes: *floats}
  Size: {dtypes: *data}
  Slice: {dtypes: *data, constant: [axes]}
  Softmax: {dtypes: *floats}
  Softplus: {dtypes: *floats}
  Softsign: {dtypes: *floats}
  SpaceToDepth: {dtypes: *numbers}
  Split: {dtypes: *data}
  Sqrt: {dtypes: *floats}
  Squeeze: {dtypes: *data, constant: [axes]}
  Sub: {dtypes: *numbers}
  Sum: {dtypes: *numbers}
  Tan: {dtypes: *floats}
  Tanh: {dtypes: *floats}
  ThresholdedRelu: {dtypes: *floats}
  Tile: {dtypes: *data}
  TopK: {dtypes: *numbers, choices: {sorted: [1]}, except: {bounds: {K: [3840, null]}}}
  Transpose: {dtypes: *data}
  Trilu: {dtypes: *data}
  Unsqueeze: {dtypes: *data, constant: [axes]}
  Upsample: {dtypes: *floats}
  Where: {dtypes: *data}
  Xor: {dtypes: [bool]}
