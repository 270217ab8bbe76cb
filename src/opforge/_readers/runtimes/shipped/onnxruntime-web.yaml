# Measured by `opforge conformance` with 12,202 cases, on onnx 1.24.0. 153 more had no certain result, and were set
# aside. An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others
# briefly.
format: 1
runtime: onnxruntime-web
version: 1.31.1
evidence: measured
opsets: {ai.onnx: [7, 26], ai.onnx.ml: [1, 5]}
ir_version: 13
dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, uint4, int4, float4e2m1, float8e8m0]
operators:
  Abs:
  Acos: {dtypes: [float, float16]}
  Acosh: {dtypes: [float, float16]}
  Add:
  AffineGrid:
  And:
  ArgMax: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  ArgMin: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  Asin: {dtypes: [float, float16]}
  Asinh: {dtypes: [float, float16]}
  Atan: {dtypes: [float, float16]}
  Atanh: {dtypes: [float, float16]}
  AveragePool: {dtypes: [float, float16]}
  BatchNormalization:
    note: not tested with opset 9
    except: [{dtypes: {input_mean: [float, double], scale: [float, double]}, unless: {same_dtype: [scale, input_mean]}}]
  Bernoulli: {opsets: [null, 21]}
  BitCast: {dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}}
  BitShift: {dtypes: [uint8, uint32, uint64]}
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {note: not tested with double}
  Cast:
    choices: {to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
    dtypes:
      input: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, uint4, int4]
  CastLike:
    dtypes:
      target_type: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]
  Ceil:
  Celu:
  CenterCropPad:
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    except: [{dtypes: {shape: [int32]}}]
  Clip: {dtypes: [float, uint8, int8, int32, int64, float16, uint32, uint64]}
  Compress:
  Concat:
  Constant:
  ConstantOfShape:
  Conv: {dtypes: [float, float16]}
  ConvInteger: {ranks: {w_zero_point: [0]}}
  ConvTranspose: {bounds: {output_shape: {min: 3}}, dtypes: [float, float16]}
  Cos:
  Cosh: {dtypes: [float, float16]}
  CumProd:
  CumSum: {dtypes: [float, int32, int64, float16, double]}
  DepthToSpace:
    - {opsets: [null, 10], dtypes: [float, uint8, int8, float16, double], except: [{dtypes: [uint8, int8]}]}
    - {opsets: [11, null], dtypes: [float, uint8, int8, float16, double]}
  DequantizeLinear: {dtypes: {x: [uint8, int8, uint16, int16, int32, uint4, int4]}}
  Det: {dtypes: [float, float16]}
  Div:
  Dropout:
  DynamicQuantizeLinear:
  Einsum: {dtypes: [float, int32, int64, float16, double]}
  Elu: {dtypes: [float, float16]}
  Equal:
  Erf: {dtypes: [float, float16]}
  Exp:
  Expand:
  EyeLike: {dtypes: {output: [float, int32, int64, double, uint64]}}
  Flatten:
  Floor:
  GRU: {choices: {layout: [0]}, dtypes: [float, float16]}
  Gather: {note: not tested with string}
  GatherElements:
  GatherND:
  Gelu: {dtypes: [float, float16]}
  Gemm: {dtypes: [float, float16, double]}
  GlobalAveragePool: {dtypes: [float, float16]}
  GlobalLpPool: {opsets: [null, 21], dtypes: [float, float16]}
  GlobalMaxPool: {dtypes: [float, float16]}
  Greater:
  GreaterOrEqual:
  GridSample: {dtypes: {grid: [float, float16]}}
  GroupNormalization:
  HammingWindow:
  HannWindow:
  HardSigmoid: {dtypes: [float, float16]}
  HardSwish: {dtypes: [float, float16]}
  Hardmax: {dtypes: [float, float16]}
  Identity: {except: [{values: containers}]}
  If:
  InstanceNormalization: {dtypes: [float, float16]}
  IsInf:
  IsNaN:
  LRN: {ranks: [4], dtypes: [float, float16], except: [{choices: {size: [2]}}]}
  LSTM: {choices: {layout: [0]}, dtypes: [float, float16]}
  LayerNormalization:
  LeakyRelu:
  Less:
  LessOrEqual:
  Log:
  LogSoftmax:
  Loop:
  LpNormalization:
  LpPool: {dtypes: [float, float16]}
  MatMul:
  MatMulInteger:
  Max: {dtypes: [float, uint8, int8, int32, int64, float16, double, uint32, uint64]}
  MaxPool: [{opsets: [null, 7], dtypes: [float, uint8, int8, float16]}, {opsets: [8, null]}]
  MaxRoiPool: {opsets: [null, 21], note: not tested with double}
  MaxUnpool: {dtypes: [float, float16]}
  Mean: {dtypes: [float, float16]}
  MeanVarianceNormalization: {dtypes: [float], note: not tested with double}
  MelWeightMatrix:
    except:
      - {choices: {output_datatype: [float, float16]}, dtypes: {lower_edge_hertz: [float, double]}, unless: {same_dtype: [lower_edge_hertz, output]}}
  Min: {dtypes: [float, uint8, int8, int32, int64, float16, double, uint32, uint64]}
  Mish:
  Mod:
  Mul:
  Multinomial: {opsets: [null, 21], note: not tested with double}
  Neg:
  NegativeLogLikelihoodLoss:
  NonMaxSuppression:
  NonZero: {dtypes: [float, uint8, int32, int64, bool, float16]}
  Not:
  OneHot:
    dtypes: {depth: [float, int64, float16]}
    except:
      - {dtypes: {indices: [float, uint8, int8, uint16, int16, double, uint32, uint64]}, unless: {same_dtype: [indices, values]}}
      - {dtypes: {depth: [int64], indices: [float]}}
  OptionalGetElement: {except: [{values: containers}]}
  OptionalHasElement:
    - {opsets: [null, 17], except: [{outcome: refused}, {values: containers}]}
    - {opsets: [18, null], except: [{values: containers}]}
  Or:
  PRelu: {dtypes: [float, int32, int64, float16, double, uint32]}
  Pad:
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    except: [{dtypes: {axes: [int32]}}]
  Pow: {dtypes: {Y: [float, int32, int64, float16, double]}}
  QLinearConv: {except: [{dtypes: {y_zero_point: [int8], w: [uint8]}}]}
  QLinearMatMul: {same_dtype: [a, y_zero_point]}
  QuantizeLinear:
    dtypes: {x: [float, float16], y_zero_point: [uint8, int8, uint16, int16], y_scale: [float, float16]}
    choices: {output_dtype: [undefined, uint8]}
    except: [{dtypes: {y_scale: [float16]}, outcome: wrong, note: off by 1}]
  RMSNormalization: {same_dtype: [X, scale]}
  RNN: {choices: {layout: [0]}, dtypes: [float, float16]}
  RandomNormal: {opsets: [null, 21], choices: {dtype: [float, double]}}
  RandomNormalLike: {opsets: [null, 21], choices: {dtype: [float, double]}}
  RandomUniform: {opsets: [null, 21], choices: {dtype: [float, double]}}
  RandomUniformLike: {opsets: [null, 21], choices: {dtype: [float, double]}}
  Range:
  Reciprocal:
  ReduceL1: {dtypes: [float, int32, int64, float16, double]}
  ReduceL2: {dtypes: [float, int32, int64, float16, double]}
  ReduceLogSum: {note: not tested with uint32 or uint64}
  ReduceLogSumExp:
  ReduceMax: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  ReduceMean: {dtypes: [float, int32, int64, float16, double]}
  ReduceMin: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  ReduceProd: {dtypes: [float, int32, int64, float16, double]}
  ReduceSum: {dtypes: [float, int32, int64, float16, double]}
  ReduceSumSquare: {dtypes: [float, int32, int64, float16, double]}
  RegexFullMatch:
  Relu: {dtypes: [float, int8, int32, float16, double]}
  Reshape:
  Resize:
    - {opsets: [null, 12], dtypes: {X: [float, uint8, int8, int32, float16]}, note: not tested with string or bool}
    - opsets: [13, null]
      dtypes: {X: [float, uint8, int8, int32, float16]}
      same_dtype: [roi, scales]
      note: not tested with string or bool
  ReverseSequence:
  RoiAlign: {opsets: [null, 21]}
  RotaryEmbedding:
  Round:
  Scan:
  Scatter:
  ScatterElements:
  ScatterND:
  Selu: {dtypes: [float, float16]}
  Shape:
  Shrink: {note: not tested with double}
  Sigmoid:
  Sign:
  SimplifiedLayerNormalization:
  Sin:
  Sinh: {dtypes: [float, float16]}
  Size:
  Slice:
  Softmax:
  SoftmaxCrossEntropyLoss:
  Softplus: {dtypes: [float, float16]}
  Softsign: {dtypes: [float, float16]}
  SpaceToDepth: {dtypes: [float, uint8, int8, float16, double]}
  Split:
  Sqrt:
  Squeeze:
  StringConcat:
  StringNormalizer:
  StringSplit:
  Sub:
  Sum:
  Swish:
  Tan: {dtypes: [float, float16]}
  Tanh:
  TensorScatter: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  TfIdfVectorizer:
  ThresholdedRelu: {dtypes: [float, float16]}
  Tile:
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
