# Measured by `opforge conformance` with 222 cases, on onnx 1.24.0. 0 more had no certain result, and were set aside. An
# operator that is not listed ran in no case.
format: 1
runtime: measured
version: '1.2'
evidence: measured
opsets: {ai.onnx: [13, 14], ai.onnx.ml: [1, 5]}
ir_version: 14
operators:
  Abs: {dtypes: [float, uint8, int8, uint16, int32, int64, float16, double, uint32, uint64]}
  CumSum:
    dtypes: [float, int32, int64, float16, double]
    except:
      - {choices: {reverse: [1]}, outcome: wrong, note: off by 5, case: measured-cases/CumSum-13-5090aaedf3.onnxtxt}
untested:
  [Acos, Acosh, Add, AffineGrid, And, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, Attention, AveragePool,
  BatchNormalization, Bernoulli, BitCast, BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, BlackmanWindow, Cast,
  CastLike, CausalConvWithState, Ceil, Celu, CenterCropPad, Clip, Col2Im, Compress, Concat, ConcatFromSequence,
  Constant, ConstantOfShape, Conv, ConvInteger, ConvTranspose, Cos, Cosh, CumProd, DFT, DeformConv, DepthToSpace,
  DequantizeLinear, DequantizePacked, Det, Div, Dropout, DynamicQuantizeLinear, Einsum, Elu, Equal, Erf, Exp, Expand,
  Expm1, EyeLike, Flatten, Floor, GRU, Gather, GatherElements, GatherND, GeGLU, Gelu, Gemm, GlobalAveragePool,
  GlobalLpPool, GlobalMaxPool, Greater, GreaterOrEqual, GridSample, GroupNormalization, GroupedMatMul, HammingWindow,
  HannWindow, HardSigmoid, HardSwish, Hardmax, Identity, If, ImageDecoder, InstanceNormalization, IsInf, IsNaN, LRN,
  LSTM, LayerNormalization, LeakyRelu, Less, LessOrEqual, LinearAttention, Log, Log1p, LogCumSumExp, LogSoftmax, Loop,
  LpNormalization, LpPool, MatMul, MatMulInteger, Max, MaxPool, MaxRoiPool, MaxUnpool, Mean, MeanVarianceNormalization,
  MelWeightMatrix, Min, Mish, Mod, Mul, Multinomial, Neg, NegativeLogLikelihoodLoss, NonMaxSuppression, NonZero, Not,
  OneHot, Optional, OptionalGetElement, OptionalHasElement, Or, PRelu, Pack, Pad, Pow, QLinearConv, QLinearMatMul,
  QuantizeLinear, RMSNormalization, RNN, RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Range,
  Reciprocal, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd,
  ReduceSum, ReduceSumSquare, RegexFullMatch, Relu, Reshape, Resize, ReverseSequence, RoiAlign, RotaryEmbedding, Round,
  STFT, Scan, Scatter, ScatterElements, ScatterND, Selu, SequenceAt, SequenceConstruct, SequenceEmpty, SequenceErase,
  SequenceInsert, SequenceLength, SequenceMap, Shape, Shrink, Sigmoid, Sign, SimplifiedLayerNormalization, Sin, Sinh,
  Size, Slice, Softmax, SoftmaxCrossEntropyLoss, Softplus, Softsign, SpaceToDepth, Split, SplitToSequence, Sqrt,
  Squeeze, StringConcat, StringNormalizer, StringSplit, Sub, Sum, SwiGLU, Swish, Tan, Tanh, TensorScatter,
  TfIdfVectorizer, ThresholdedRelu, Tile, TopK, Transpose, Trilu, Unique, Unpack, Unsqueeze, Upsample, Where, Xor,
  ai.onnx.ml/ArrayFeatureExtractor, ai.onnx.ml/Binarizer, ai.onnx.ml/CastMap, ai.onnx.ml/CategoryMapper,
  ai.onnx.ml/DictVectorizer, ai.onnx.ml/FeatureVectorizer, ai.onnx.ml/Imputer, ai.onnx.ml/LabelEncoder,
  ai.onnx.ml/LinearClassifier, ai.onnx.ml/LinearRegressor, ai.onnx.ml/Normalizer, ai.onnx.ml/OneHotEncoder,
  ai.onnx.ml/SVMClassifier, ai.onnx.ml/SVMRegressor, ai.onnx.ml/Scaler, ai.onnx.ml/TreeEnsemble,
  ai.onnx.ml/TreeEnsembleClassifier, ai.onnx.ml/TreeEnsembleRegressor, ai.onnx.ml/ZipMap, ai.onnx.preview/FlexAttention,
  ai.onnx.preview.training/Adagrad, ai.onnx.preview.training/Adam, ai.onnx.preview.training/Gradient,
  ai.onnx.preview.training/Momentum, com.microsoft/Attention, com.microsoft/BiasAdd, com.microsoft/BiasGelu,
  com.microsoft/BiasSplitGelu, com.microsoft/DequantizeLinear, com.microsoft/DynamicQuantizeMatMul,
  com.microsoft/EmbedLayerNormalization, com.microsoft/FastGelu, com.microsoft/FusedConv, com.microsoft/FusedGemm,
  com.microsoft/FusedMatMul, com.microsoft/GatherBlockQuantized, com.microsoft/Gelu, com.microsoft/GemmFastGelu,
  com.microsoft/GroupNorm, com.microsoft/GroupQueryAttention, com.microsoft/MatMulBnb4,
  com.microsoft/MatMulIntegerToFloat, com.microsoft/MatMulNBits, com.microsoft/MultiHeadAttention,
  com.microsoft/NhwcConv, com.microsoft/NhwcMaxPool, com.microsoft/QAttention, com.microsoft/QEmbedLayerNormalization,
  com.microsoft/QGemm, com.microsoft/QLinearAdd, com.microsoft/QLinearAveragePool, com.microsoft/QLinearConcat,
  com.microsoft/QLinearConv, com.microsoft/QLinearGlobalAveragePool, com.microsoft/QLinearLeakyRelu,
  com.microsoft/QLinearMul, com.microsoft/QLinearReduceMean, com.microsoft/QLinearSigmoid, com.microsoft/QLinearSoftmax,
  com.microsoft/QLinearWhere, com.microsoft/QuantizeLinear, com.microsoft/QuickGelu, com.microsoft/RotaryEmbedding,
  com.microsoft/SkipGroupNorm, com.microsoft/SkipLayerNormalization, com.microsoft/SkipSimplifiedLayerNormalization,
  com.microsoft/TransposeMatMul]
