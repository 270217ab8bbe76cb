# Measured by `opforge conformance` with 2,177 cases, on onnx 1.24.0. 3 more had no certain result, and were set aside.
# An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others briefly.
format: 1
runtime: tract
version: 0.23.9
evidence: measured
opsets: {ai.onnx: [7, 29], ai.onnx.ml: [1, 5]}
ir_version: 14
local_functions: false
operators:
  Add: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  And:
  AveragePool:
  Cast:
    dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
    choices:
      to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, float8e4m3fn, float8e5m2, float8e5m2fnuz, float8e8m0]
    except: [{choices: {to: [float8e4m3fn, float8e5m2, float8e5m2fnuz, float8e8m0]}, values: large}]
  Clip: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Concat: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Constant: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  ConstantOfShape: {constant: [input], except: [{absent: [value], outcome: wrong, note: float32 against float64}]}
  Conv:
  ConvInteger:
  Cos:
  CumSum: {constant: [axis], dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  DequantizeLinear:
    dtypes: {x: [uint8, int8, int32], x_scale: [float]}
    bounds: {block_size: {max: 0}}
    constant: [x_scale, x_zero_point]
    except: [{unless: {same_dtype: [x_scale, y]}, outcome: wrong, note: float16 against float32}]
  Div: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  DynamicQuantizeLinear:
  Einsum:
    dtypes: [float, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]
    except:
      - {dtypes: [uint16, int16, int64, uint32, uint64], outcome: crash, note: Aborted}
      - {choices: {equation: [ij->]}, outcome: wrong, note: 'the shape [] against [3, 4]'}
  Equal: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Erf: {dtypes: [float, float16], except: [{values: small, outcome: wrong, note: off by 1.2e-06}]}
  Exp: {dtypes: [float, float16, double]}
  Expand:
    constant: [shape]
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
  Flatten: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Floor: {dtypes: [float, float16, double]}
  Gather:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    note: not tested with string
  GatherElements: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  GatherND:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{outcome: crash, note: Aborted for negative values}]
  Gemm:
    except: [{dtypes: [int32, int64, float16, double, uint32, uint64, bfloat16], choices: {beta: [0.5, 1.0, 3.0]}}]
  GlobalAveragePool:
  Greater: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  GreaterOrEqual: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Identity:
    - {opsets: [null, 18], dtypes: [float]}
    - opsets: [19, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
      except: [{ranks: [4], dtypes: [float]}]
  InstanceNormalization: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  IsNaN: {dtypes: [float, float16]}
  LayerNormalization: {dtypes: {X: [float, float16, double]}}
  LeakyRelu: {dtypes: [float, float16]}
  Less: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
untested:
  [Abs, Acos, Acosh, AffineGrid, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, Attention, BatchNormalization, Bernoulli,
  BitCast, BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, BlackmanWindow, CastLike, CausalConvWithState, Ceil,
  Celu, CenterCropPad, Col2Im, Compress, ConcatFromSequence, ConvTranspose, Cosh, CumProd, DFT, DeformConv,
  DepthToSpace, DequantizePacked, Det, Dropout, Elu, Expm1, EyeLike, GRU, GeGLU, Gelu, GlobalLpPool, GlobalMaxPool,
  GridSample, GroupNormalization, GroupedMatMul, HammingWindow, HannWindow, HardSigmoid, HardSwish, Hardmax, If,
  ImageDecoder, IsInf, LRN, LSTM, LessOrEqual, LinearAttention, Log, Log1p, LogCumSumExp, LogSoftmax, Loop,
  LpNormalization, LpPool, MatMul, MatMulInteger, Max, MaxPool, MaxRoiPool, MaxUnpool, Mean, MeanVarianceNormalization,
  MelWeightMatrix, Min, Mish, Mod, Mul, Multinomial, Neg, NegativeLogLikelihoodLoss, NonMaxSuppression, NonZero, Not,
  OneHot, Optional, OptionalGetElement, OptionalHasElement, Or, PRelu, Pack, Pad, Pow, QLinearConv, QLinearMatMul,
  QuantizeLinear, RMSNormalization, RNN, RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Range,
  Reciprocal, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd,
  ReduceSum, ReduceSumSquare, RegexFullMatch, Relu, Reshape, Resize, ReverseSequence, RoiAlign, RotaryEmbedding, Round,
  STFT, Scan, Scatter, ScatterElements, ScatterND, Selu, SequenceAt, SequenceConstruct, SequenceEmpty, SequenceErase,
  SequenceInsert, SequenceLength, SequenceMap, Shape, Shrink, Sigmoid, Sign, Sin, Sinh, Size, Slice, Softmax,
  SoftmaxCrossEntropyLoss, Softplus, Softsign, SpaceToDepth, Split, SplitToSequence, Sqrt, Squeeze, StringConcat,
  StringNormalizer, StringSplit, Sub, Sum, SwiGLU, Swish, Tan, Tanh, TensorScatter, TfIdfVectorizer, ThresholdedRelu,
  Tile, TopK, Transpose, Trilu, Unique, Unpack, Unsqueeze, Upsample, Where, Xor, ai.onnx.ml/ArrayFeatureExtractor,
  ai.onnx.ml/Binarizer, ai.onnx.ml/CastMap, ai.onnx.ml/CategoryMapper, ai.onnx.ml/DictVectorizer,
  ai.onnx.ml/FeatureVectorizer, ai.onnx.ml/Imputer, ai.onnx.ml/LabelEncoder, ai.onnx.ml/LinearClassifier,
  ai.onnx.ml/LinearRegressor, ai.onnx.ml/Normalizer, ai.onnx.ml/OneHotEncoder, ai.onnx.ml/SVMClassifier,
  ai.onnx.ml/SVMRegressor, ai.onnx.ml/Scaler, ai.onnx.ml/TreeEnsemble, ai.onnx.ml/TreeEnsembleClassifier,
  ai.onnx.ml/TreeEnsembleRegressor, ai.onnx.ml/ZipMap, ai.onnx.preview/FlexAttention, ai.onnx.preview.training/Adagrad,
  ai.onnx.preview.training/Adam, ai.onnx.preview.training/Gradient, ai.onnx.preview.training/Momentum]
