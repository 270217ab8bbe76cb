# Measured by `opforge conformance` with 2,133 cases, on onnx 1.24.0. 3 more had no certain result, and were set aside.
# An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others briefly.
format: 1
runtime: opencv
version: 5.1.0
evidence: measured
opsets: {ai.onnx: [7, 29], ai.onnx.ml: [1, 5]}
ir_version: 14
local_functions: false
operators:
  Add: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  And:
  AveragePool: {dtypes: [float, float16]}
  Cast:
    dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
    choices:
      to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
    except: [{choices: {round_mode: [down, nearest]}, values: large, outcome: wrong, note: off by 2e+03}]
  Clip:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]
    except: [{dtypes: [uint64], values: small}]
  Concat: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Constant:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
    except: [{present: [value_ints], outcome: wrong, note: off by 1.1e+12}]
  ConstantOfShape:
  Conv: {dtypes: [float, float16], except: [{constant: [X]}]}
  ConvInteger: {except: [{constant: [x]}]}
  Cos: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  CumSum: {dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  DequantizeLinear: {dtypes: {x: [uint8, int8, uint16, int16, int32]}}
  Div: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  DynamicQuantizeLinear:
  Einsum:
    dtypes: [float, float16, double]
    except:
      - {choices: {equation: ['ij,jk']}}
      - {choices: {equation: [ij->]}, outcome: crash, note: Segmentation fault}
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
  Equal: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Erf:
    dtypes: [float, float16, double]
    except:
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
      - {values: small, outcome: wrong, note: off by 3.3e-07}
  Exp: {dtypes: [float, float16, double]}
  Expand: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Flatten: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Floor: {dtypes: [float, float16, double]}
  Gather:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    note: not tested with string
  GatherElements:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{ranks: [3], unless: {bounds: {indices: {max: 0}}}}]
  GatherND:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{outcome: wrong, note: off by 3.1 for negative values}]
  Gemm: {dtypes: [float, float16, double]}
  GlobalAveragePool: {dtypes: [float, float16]}
  Greater: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  GreaterOrEqual: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Identity:
    - {opsets: [null, 18], dtypes: [float]}
    - opsets: [19, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
      except: [{ranks: [4], dtypes: [float]}]
  InstanceNormalization: {except: [{values: offset, outcome: wrong, note: off by 0.00086}]}
  IsNaN: {dtypes: [float, float16, double], except: [{ranks: [0], outcome: wrong, note: off by 1}]}
  LayerNormalization:
    dtypes: {X: [float, double]}
    except:
      - {ranks: {Scale: [1]}, unless: {bounds: {axis: {min: -1}}}}
      - {choices: {axis: [0, 1]}, ranks: {Scale: [1]}}
      - {present: [Mean], outcome: wrong, note: off by 0.82}
      - {values: offset, outcome: wrong, note: off by 0.028}
  LeakyRelu:
    dtypes: [float, float16, double]
    except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]
untested:
  [Abs, Acos, Acosh, AffineGrid, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, Attention, BatchNormalization, Bernoulli,
  BitCast, BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, BlackmanWindow, CastLike, CausalConvWithState, Ceil,
  Celu, CenterCropPad, Col2Im, Compress, ConcatFromSequence, ConvTranspose, Cosh, CumProd, DFT, DeformConv,
  DepthToSpace, DequantizePacked, Det, Dropout, Elu, Expm1, EyeLike, GRU, GeGLU, Gelu, GlobalLpPool, GlobalMaxPool,
  GridSample, GroupNormalization, GroupedMatMul, HammingWindow, HannWindow, HardSigmoid, HardSwish, Hardmax, If,
  ImageDecoder, IsInf, LRN, LSTM, Less, LessOrEqual, LinearAttention, Log, Log1p, LogCumSumExp, LogSoftmax, Loop,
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
