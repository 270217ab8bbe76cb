# Measured by `opforge conformance` with 1,902 cases, on onnx 1.24.0. 2 more had no certain result, and were set aside.
# An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others briefly.
format: 1
runtime: onnxruntime
version: 1.15.1
evidence: measured
opsets: {ai.onnx: [7, 19], ai.onnx.ml: [1, 3]}
ir_version: 9
dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, complex64, complex128, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
operators:
  Add: {dtypes: [float, int32, int64, float16, double]}
  And:
  AveragePool: {opsets: [null, 18], dtypes: [float, float16]}
  Cast: {opsets: [null, 18]}
  Clip: {dtypes: [float, uint8, int8, int32, int64, float16, uint32, uint64]}
  Concat: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  Constant: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  ConstantOfShape:
  Conv: {dtypes: [float, float16]}
  ConvInteger:
    dtypes: {w: [uint8]}
    ranks: {w_zero_point: [0]}
    except: [{absent: [x_zero_point], outcome: crash, note: Segmentation fault}]
  Cos: {dtypes: [float, float16]}
  CumSum: {dtypes: [float, int32, int64, float16, double]}
  DequantizeLinear: {opsets: [null, 18]}
  Div: {dtypes: [float, int32, int64, float16, double]}
  DynamicQuantizeLinear:
  Einsum: {dtypes: [float, int32, int64, float16, double]}
  Equal: {opsets: [null, 18]}
  Erf: {dtypes: [float, float16]}
  Exp:
  Expand: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  Flatten: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  Floor:
  Gather:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    note: not tested with string
  GatherElements:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]
  GatherND: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  Gemm: {dtypes: [float, float16, double]}
  GlobalAveragePool: {dtypes: [float, float16]}
  Greater: {dtypes: [float, int32, int64, float16, double]}
  GreaterOrEqual: {dtypes: [float, int32, int64, float16, double]}
  Identity: {opsets: [null, 18]}
  InstanceNormalization: {dtypes: [float, float16]}
  IsNaN:
  LayerNormalization:
    except:
      - {ranks: {Scale: [1]}, unless: {bounds: {axis: {min: -1}}}}
      - {choices: {axis: [0, 1]}, ranks: {Scale: [1]}}
      - {values: offset, outcome: wrong, note: off by 0.028}
  LeakyRelu:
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
