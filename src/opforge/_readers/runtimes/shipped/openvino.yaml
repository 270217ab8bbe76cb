# Measured by `opforge conformance` with 2,133 cases, on onnx 1.24.0. 3 more had no certain result, and were set aside.
# An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others briefly.
format: 1
runtime: openvino
version: 2026.5.1
evidence: measured
note: 'It takes double, but computes it only as exactly as float'
opsets: {ai.onnx: [7, 29], ai.onnx.ml: [1, 5]}
ir_version: 14
local_functions: false
dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64, complex64, complex128, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0, uint2, int2, float6e2m3, float6e3m2]
operators:
  Add:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  And:
  AveragePool:
  Cast:
    dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
    choices:
      to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64, bfloat16, float8e4m3fn, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
    except:
      - {choices: {to: [float8e5m2fnuz]}, values: large}
      - {choices: {to: [bfloat16, uint4, int4, float4e2m1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [60]'}
      - {choices: {to: [float8e4m3fn, float8e5m2, float8e8m0]}, values: large, outcome: wrong, note: float8_e8m0fnu against uint8}
  Clip:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 2}]
  Concat:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Constant:
    - opsets: [null, 12]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64]
      absent: [value_float]
      except:
        - {dtypes: [string], ranks: [0, 1]}
        - {dtypes: [bfloat16, float8e4m3fn, float8e5m2], outcome: wrong, note: float8_e5m2 against uint8}
        - {present: [value_ints], outcome: wrong, note: off by 1.1e+12}
    - opsets: [13, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64, bfloat16, float8e4m3fn, float8e5m2]
      except:
        - {dtypes: [string], ranks: [0, 1]}
        - {dtypes: [bfloat16, float8e4m3fn, float8e5m2], outcome: wrong, note: float8_e5m2 against uint8}
        - {present: [value_ints], outcome: wrong, note: off by 1.1e+12}
  ConstantOfShape:
  Conv:
  ConvInteger: {except: [{absent: [x_zero_point], dtypes: {x: [uint8]}}]}
  Cos:
  CumSum:
    dtypes: [float, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 9.3e+16}]
  DequantizeLinear:
    dtypes: {x: [uint8, int8, uint16, int16, int32]}
    except:
      - {choices: {axis: [1]}, unless: {bounds: {block_size: {max: 0}}}}
      - {dtypes: {y: [bfloat16]}, outcome: wrong, note: bfloat16 against float16}
      - {dtypes: {x_scale: [bfloat16]}, outcome: wrong, note: bfloat16 against float16}
  Div:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32, int64], values: large, outcome: wrong, note: off by 2}]
  DynamicQuantizeLinear:
  Einsum:
    except: [{choices: {equation: [ii]}}, {dtypes: [int32, int64], values: large, outcome: wrong, note: off by 29}]
  Equal: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
  Erf: {dtypes: [float, float16], except: [{values: small, outcome: wrong, note: off by 3.3e-07}]}
  Exp: {dtypes: [float, float16]}
  Expand:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except:
      - {values: empty, outcome: wrong, note: 'the shape [] against [1]'}
      - {dtypes: [int64], values: large, outcome: wrong, note: off by 3.5e+16}
  Flatten:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Floor: {dtypes: [float, float16]}
  Gather:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    note: not tested with string
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  GatherElements:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except:
      - {ranks: [3], unless: {bounds: {indices: {max: 0}}}}
      - {dtypes: [int64], values: large, outcome: wrong, note: off by 3.2e+16}
  GatherND:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 2.9e+16}]
  Gemm:
    dtypes: [float, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32, int64, uint32], values: large, outcome: wrong, note: off by 23}]
  GlobalAveragePool:
  Greater:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 1}]
  GreaterOrEqual:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 1}]
  Identity:
    - opsets: [null, 18]
      dtypes: [float]
      except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
    - opsets: [19, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
      except: [{ranks: [4], dtypes: [float]}, {dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  InstanceNormalization:
  IsNaN: {dtypes: [float, float16]}
  LayerNormalization:
    dtypes: {X: [float, float16]}
    except: [{ranks: {Scale: [1]}, unless: {bounds: {axis: {min: -1}}}}, {choices: {axis: [0, 1]}, ranks: {Scale: [1]}}]
  LeakyRelu: {dtypes: [float, float16]}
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
