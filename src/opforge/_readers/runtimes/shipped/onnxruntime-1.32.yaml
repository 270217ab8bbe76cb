# Measured by `opforge conformance` with 12,372 cases, on onnx 1.24.0. 155 more had no certain result, and were set
# aside. An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others
# briefly.
format: 1
runtime: onnxruntime
version: 1.32.0
evidence: measured
opsets: {ai.onnx: [7, 28], ai.onnx.ml: [1, 5]}
ir_version: 14
dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
operators:
  Abs: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Acos: {dtypes: [float, float16]}
  Acosh: {dtypes: [float, float16]}
  Add: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  AffineGrid: {dtypes: [float, float16, double]}
  And:
  ArgMax: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  ArgMin: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  Asin: {dtypes: [float, float16]}
  Asinh: {dtypes: [float, float16]}
  Atan: {dtypes: [float, float16]}
  Atanh: {dtypes: [float, float16]}
  AveragePool: {dtypes: [float, float16]}
  BatchNormalization:
    dtypes: {X: [float, float16, double]}
    note: not tested with opset 9
    except:
      - {dtypes: {input_mean: [float, double, bfloat16], scale: [float, double, bfloat16]}, unless: {same_dtype: [scale, input_mean]}}
  Bernoulli: {opsets: [null, 21]}
  BitCast:
    dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64, bfloat16]}
  BitShift:
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {note: not tested with double}
  Cast:
    choices:
      to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float8e8m0]
    dtypes:
      input: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float8e8m0]
  CastLike:
    dtypes:
      target_type: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float8e8m0]
  CausalConvWithState: {dtypes: [float, float16]}
  Ceil: {dtypes: [float, float16, double]}
  Celu:
  CenterCropPad:
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    except: [{dtypes: {shape: [int32]}}]
  Clip: {dtypes: [float, uint8, int8, int32, int64, float16, uint32, uint64]}
  Compress:
  Concat:
  ConcatFromSequence:
  Constant:
  ConstantOfShape:
  Conv: {dtypes: [float, float16]}
  ConvInteger: {ranks: {w_zero_point: [0]}}
  ConvTranspose: {dtypes: [float, float16]}
  Cos:
  Cosh: {dtypes: [float, float16]}
  CumProd: {dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  CumSum: {dtypes: [float, int32, int64, float16, double]}
  DepthToSpace:
    - {opsets: [null, 10], dtypes: [float, uint8, int8, float16, double], except: [{dtypes: [uint8, int8]}]}
    - {opsets: [11, null], dtypes: [float, uint8, int8, float16, double]}
  DequantizeLinear:
    opsets: [null, 27]
    dtypes:
      x_scale: [float, float16]
      x: [uint8, int8, uint16, int16, int32, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4]
    choices: {output_dtype: [float, undefined, float16]}
  Det: {dtypes: [float, float16]}
  Div: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Dropout: {dtypes: {data: [float, float16, double]}}
  DynamicQuantizeLinear:
  Einsum: {dtypes: [float, int32, int64, float16, double]}
  Elu: {dtypes: [float, float16]}
  Equal: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  Erf: {dtypes: [float, float16]}
  Exp: {dtypes: [float, float16, double]}
  Expand: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  EyeLike: {dtypes: {output: [float, int32, int64, double, uint64]}}
  Flatten:
  Floor: {dtypes: [float, float16, double]}
  GRU: {choices: {layout: [0]}, dtypes: [float, float16]}
  Gather: {note: not tested with string}
  GatherElements:
  GatherND:
  Gelu: {dtypes: [float, float16]}
  Gemm: {dtypes: [float, float16, double]}
  GlobalAveragePool: {dtypes: [float, float16]}
  GlobalLpPool: {opsets: [null, 21], dtypes: [float, float16]}
  GlobalMaxPool: {dtypes: [float, float16]}
  Greater: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  GreaterOrEqual: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  GridSample: {dtypes: {grid: [float, float16]}}
  GroupNormalization: {dtypes: [float, float16, double]}
  HammingWindow:
  HannWindow:
  HardSigmoid: {dtypes: [float, float16]}
  HardSwish: {dtypes: [float, float16]}
  Hardmax: {dtypes: [float, float16]}
  Identity:
  If:
  InstanceNormalization: {dtypes: [float, float16]}
  IsInf:
  IsNaN: {dtypes: [float, float16, double]}
  LRN: {ranks: [4], dtypes: [float, float16], except: [{choices: {size: [2]}}]}
  LSTM: {choices: {layout: [0]}, dtypes: [float, float16]}
  LayerNormalization:
  LeakyRelu: {dtypes: [float, float16, double]}
  Less: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  LessOrEqual: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Log: {dtypes: [float, float16, double]}
  LogSoftmax: {dtypes: [float, float16, double]}
  Loop:
  LpNormalization:
  LpPool: {dtypes: [float, float16]}
  MatMul: {dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  MatMulInteger:
  Max: {dtypes: [float, uint8, int8, int32, int64, float16, double, uint32, uint64]}
  MaxPool: [{opsets: [null, 7], dtypes: [float, uint8, int8, float16]}, {opsets: [8, null]}]
  MaxRoiPool: {opsets: [null, 21], note: not tested with double}
  MaxUnpool: {dtypes: [float, float16]}
  Mean: {dtypes: [float, float16]}
  MeanVarianceNormalization: {dtypes: [float], note: not tested with double}
  MelWeightMatrix: {choices: {output_datatype: [float, double]}, dtypes: {lower_edge_hertz: [float, float16]}}
  Min: {dtypes: [float, uint8, int8, int32, int64, float16, double, uint32, uint64]}
  Mish:
  Mod: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Mul: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Multinomial: {opsets: [null, 21], note: not tested with double}
  Neg: {dtypes: [float, int8, int16, int32, int64, float16, double]}
  NegativeLogLikelihoodLoss:
  NonMaxSuppression:
  NonZero: {dtypes: [float, uint8, int32, int64, bool, float16]}
  Not:
  OneHot:
    dtypes: {depth: [float, int64, float16]}
    except:
      - {dtypes: {indices: [float, uint8, int8, uint16, int16, double, uint32, uint64]}, unless: {same_dtype: [indices, values]}}
      - {dtypes: {depth: [int64], indices: [float]}}
  OptionalGetElement: {opsets: [null, 27]}
  OptionalHasElement: {opsets: [null, 27]}
  Or:
  PRelu: {dtypes: [float, int32, int64, float16, double, uint32]}
  Pad:
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    except: [{dtypes: {axes: [int32]}}]
  Pow: {dtypes: {Y: [float, int32, int64, float16, double]}}
  QLinearConv: {except: [{dtypes: {y_zero_point: [int8], w: [uint8]}}]}
  QLinearMatMul: {same_dtype: [a, y_zero_point]}
  QuantizeLinear:
    opsets: [null, 27]
    dtypes:
      x: [float, float16]
      y_zero_point: [uint8, int8, uint16, int16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4]
    same_dtype: [x, y_scale]
  RMSNormalization: {except: [{dtypes: {scale: [float16, double, bfloat16], X: [float, bfloat16]}}]}
  RNN: {choices: {layout: [0]}, dtypes: [float, float16]}
  RandomNormal: {opsets: [null, 21], choices: {dtype: [float, double]}}
  RandomNormalLike: {opsets: [null, 21], choices: {dtype: [float, double]}}
  RandomUniform: {opsets: [null, 21], choices: {dtype: [float, double]}}
  RandomUniformLike: {opsets: [null, 21], choices: {dtype: [float, double]}}
  Range:
  Reciprocal: {dtypes: [float, float16, double]}
  ReduceL1: {dtypes: [float, int32, int64, float16, double]}
  ReduceL2: {dtypes: [float, int32, int64, float16, double]}
  ReduceLogSum: {dtypes: [float, int32, int64, float16, double], note: not tested with uint32 or uint64}
  ReduceLogSumExp:
    - {opsets: [null, 17], dtypes: [float, int32, int64, float16, double, uint32, uint64]}
    - {opsets: [18, null]}
  ReduceMax: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  ReduceMean: {dtypes: [float, int32, int64, float16, double]}
  ReduceMin: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  ReduceProd: {dtypes: [float, int32, int64, float16, double]}
  ReduceSum: {dtypes: [float, int32, int64, float16, double]}
  ReduceSumSquare: {dtypes: [float, int32, int64, float16, double]}
  RegexFullMatch:
  Relu: {dtypes: [float, int8, int32, float16, double]}
  Reshape:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  Resize:
    - {opsets: [null, 12], dtypes: {X: [float, uint8, int8, int32, float16]}, note: not tested with string or bool}
    - opsets: [13, null]
      dtypes: {X: [float, uint8, int8, int32, float16]}
      same_dtype: [roi, scales]
      note: not tested with string or bool
  ReverseSequence:
  RoiAlign: {opsets: [null, 21]}
  RotaryEmbedding: {dtypes: [float, float16]}
  Round:
  Scan:
  Scatter:
  ScatterElements:
  ScatterND:
  Selu: {dtypes: [float, float16]}
  SequenceAt:
  SequenceConstruct:
  SequenceEmpty:
  SequenceErase:
  SequenceInsert:
  SequenceLength:
  SequenceMap:
  Shape: {except: [{dtypes: [float8e4m3fn], present: [end]}]}
  Shrink: {note: not tested with double}
  Sigmoid: {dtypes: [float, float16, double]}
  Sign:
  SimplifiedLayerNormalization:
  Sin:
  Sinh: {dtypes: [float, float16]}
  Size: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  Slice:
  Softmax: {dtypes: [float, float16, double]}
  SoftmaxCrossEntropyLoss: {dtypes: [float, float16, double]}
  Softplus: {dtypes: [float, float16]}
  Softsign: {dtypes: [float, float16]}
  SpaceToDepth: [{opsets: [null, 27], dtypes: [float, uint8, int8, float16, double]}, {opsets: [28, null]}]
  Split:
  SplitToSequence: {dtypes: {input: [float, int32, int64, string, bool, float16, double]}}
  Sqrt: {dtypes: [float, float16, double]}
  Squeeze:
  StringConcat:
  StringNormalizer:
  StringSplit:
  Sub: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Sum: {dtypes: [float, float16, double]}
  Swish: {dtypes: [float, float16, double]}
  Tan: {dtypes: [float, float16]}
  Tanh: {dtypes: [float, float16, double]}
  TensorScatter:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16]
  TfIdfVectorizer:
  ThresholdedRelu: {dtypes: [float, float16]}
  Tile: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  TopK: {dtypes: [float, uint8, int8, int16, int32, int64, float16, double]}
  Transpose:
  Trilu: {dtypes: [float, int32, int64, bool, float16, double]}
  Unsqueeze:
  Upsample: {dtypes: {X: [float, uint8, int8, int32, float16]}}
  Where: {dtypes: [float, uint8, int8, int32, int64, string, float16, double, uint32]}
  Xor:
untested:
  [Attention, Col2Im, DFT, DeformConv, LinearAttention, STFT, Unique, Unpack, ai.onnx.ml/ArrayFeatureExtractor,
  ai.onnx.ml/Binarizer, ai.onnx.ml/CastMap, ai.onnx.ml/CategoryMapper, ai.onnx.ml/DictVectorizer,
  ai.onnx.ml/FeatureVectorizer, ai.onnx.ml/Imputer, ai.onnx.ml/LabelEncoder, ai.onnx.ml/LinearClassifier,
  ai.onnx.ml/LinearRegressor, ai.onnx.ml/Normalizer, ai.onnx.ml/OneHotEncoder, ai.onnx.ml/SVMClassifier,
  ai.onnx.ml/SVMRegressor, ai.onnx.ml/Scaler, ai.onnx.ml/TreeEnsemble, ai.onnx.ml/TreeEnsembleClassifier,
  ai.onnx.ml/TreeEnsembleRegressor, ai.onnx.ml/ZipMap, ai.onnx.preview/FlexAttention, ai.onnx.preview.training/Adagrad,
  ai.onnx.preview.training/Adam, ai.onnx.preview.training/Gradient, ai.onnx.preview.training/Momentum,
  com.microsoft/Attention, com.microsoft/BiasAdd, com.microsoft/BiasGelu, com.microsoft/BiasSplitGelu,
  com.microsoft/DequantizeLinear, com.microsoft/DynamicQuantizeMatMul, com.microsoft/EmbedLayerNormalization,
  com.microsoft/FastGelu, com.microsoft/FusedConv, com.microsoft/FusedGemm, com.microsoft/FusedMatMul,
  com.microsoft/GatherBlockQuantized, com.microsoft/Gelu, com.microsoft/GemmFastGelu, com.microsoft/GroupNorm,
  com.microsoft/GroupQueryAttention, com.microsoft/MatMulBnb4, com.microsoft/MatMulIntegerToFloat,
  com.microsoft/MatMulNBits, com.microsoft/MultiHeadAttention, com.microsoft/NhwcConv, com.microsoft/NhwcMaxPool,
  com.microsoft/QAttention, com.microsoft/QEmbedLayerNormalization, com.microsoft/QGemm, com.microsoft/QLinearAdd,
  com.microsoft/QLinearAveragePool, com.microsoft/QLinearConcat, com.microsoft/QLinearConv,
  com.microsoft/QLinearGlobalAveragePool, com.microsoft/QLinearLeakyRelu, com.microsoft/QLinearMul,
  com.microsoft/QLinearReduceMean, com.microsoft/QLinearSigmoid, com.microsoft/QLinearSoftmax,
  com.microsoft/QLinearWhere, com.microsoft/QuantizeLinear, com.microsoft/QuickGelu, com.microsoft/RotaryEmbedding,
  com.microsoft/SkipGroupNorm, com.microsoft/SkipLayerNormalization, com.microsoft/SkipSimplifiedLayerNormalization,
  com.microsoft/TransposeMatMul]
