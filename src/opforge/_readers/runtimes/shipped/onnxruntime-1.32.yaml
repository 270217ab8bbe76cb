# Measured by `opforge conformance` with 40,790 cases, on onnx 1.24.0. 505 more had no certain result, and were set
# aside. An operator that is not listed ran in no case.
format: 1
runtime: onnxruntime
version: 1.32.0
evidence: measured
opsets: {ai.onnx: [7, 28], ai.onnx.ml: [1, 5]}
ir_version: 14
dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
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
  Attention: {same_dtype: [Q, V]}
  AveragePool: {dtypes: [float, float16]}
  BatchNormalization:
    note: not tested with opset 9
    except: [{dtypes: {input_mean: [double], X: [float]}}, {dtypes: {scale: [double], X: [float]}}]
  Bernoulli:
    opsets: [null, 21]
    dtypes: {output: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16]}
  BitCast:
    dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64, bfloat16]}
  BitShift:
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {note: not tested with double}
  Cast:
    dtypes:
      input: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float8e8m0, uint2, int2]
      output: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float8e8m0, uint2, int2]
    except: [{dtypes: {input: [string]}, choices: {to: [float8e8m0]}}]
  CastLike:
    dtypes:
      input: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float8e8m0, uint2, int2]
      target_type: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float8e8m0, uint2, int2]
  CausalConvWithState:
  Ceil:
  Celu: {dtypes: [float, float16, double, bfloat16]}
  CenterCropPad:
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    note: not tested with string
    except: [{dtypes: {shape: [int32]}}]
  Clip: {dtypes: [float, uint8, int8, int32, int64, float16, uint32, uint64]}
  Col2Im: {dtypes: [float, float16]}
  Compress:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  Concat:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  ConcatFromSequence:
  Constant:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0, uint2, int2]
  ConstantOfShape: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Conv: {dtypes: [float, float16]}
  ConvInteger: {ranks: {w_zero_point: [0]}}
  ConvTranspose: {dtypes: [float, float16]}
  Cos:
  Cosh: {dtypes: [float, float16]}
  CumProd:
  CumSum: {dtypes: [float, int32, int64, float16, double]}
  DFT:
  DeformConv: {note: not tested with double}
  DepthToSpace:
    - {opsets: [null, 27], dtypes: [float, float16, double]}
    - opsets: [28, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  DequantizeLinear:
    opsets: [null, 27]
    dtypes:
      x: [uint8, int8, uint16, int16, int32, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, uint2, int2]
  Det: {dtypes: [float, float16]}
  Div:
  Dropout: {dtypes: {data: [float, float16, double], ratio: [float, float16, double]}}
  DynamicQuantizeLinear:
  Einsum: {dtypes: [float, int32, int64, float16, double, bfloat16]}
  Elu: {dtypes: [float, float16]}
  Equal:
  Erf: {dtypes: [float, float16]}
  Exp:
  Expand:
  EyeLike:
    dtypes: {input: [float, int32, int64, float16, double, uint64]}
    choices: {dtype: [float, int32, int64, double, uint64]}
  Flatten:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  Floor:
  GRU: {dtypes: [float, float16], choices: {layout: [0]}}
  Gather:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16]
    note: not tested with string
  GatherElements:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  GatherND:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  Gelu: {dtypes: [float, float16]}
  Gemm: {dtypes: [float, float16, double]}
  GlobalAveragePool: {dtypes: [float, float16]}
  GlobalLpPool: {opsets: [null, 21], dtypes: [float, float16]}
  GlobalMaxPool: {dtypes: [float, float16]}
  Greater:
  GreaterOrEqual:
  GridSample: {dtypes: {X: [float, float16], grid: [float, float16]}, except: [{ranks: [5], choices: {mode: [cubic]}}]}
  GroupNormalization:
  HammingWindow: {dtypes: [float, float16, bfloat16], note: not tested with double}
  HannWindow:
  HardSigmoid: {dtypes: [float, float16]}
  HardSwish: {dtypes: [float, float16]}
  Hardmax: {dtypes: [float, float16]}
  Identity:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
  If:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
  InstanceNormalization: {dtypes: [float, float16]}
  IsInf: {dtypes: [float, float16, double, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}
  IsNaN:
    - {opsets: [null, 19]}
    - opsets: [20, null]
      dtypes: [float, float16, double, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
  LRN: {dtypes: [float, float16], ranks: [4], except: [{choices: {size: [2]}}]}
  LSTM: {dtypes: [float, float16], choices: {layout: [0]}}
  LayerNormalization: {dtypes: {X: [float, float16, double, bfloat16]}}
  LeakyRelu: [{opsets: [null, 15], dtypes: [float, float16]}, {opsets: [16, null]}]
  Less:
  LessOrEqual:
  LinearAttention: {dtypes: {query: [float, float16, bfloat16], present_state: [float, float16, bfloat16]}}
  Log:
  LogSoftmax:
  Loop:
    dtypes:
      v_initial: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
      v_final_and_scan_outputs: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
  LpNormalization:
  LpPool: {dtypes: [float, float16]}
  MatMul:
  MatMulInteger: {except: [{unless: {same_dtype: [A, B]}, outcome: wrong, note: off by 6.1e+03}]}
  Max:
    - {opsets: [null, 7], dtypes: [float, float16], same_shape: [data_0]}
    - {opsets: [8, null], dtypes: [float, uint8, int8, int32, int64, float16, double, uint32, uint64]}
  MaxPool: [{opsets: [null, 7], dtypes: [float, float16]}, {opsets: [8, null]}]
  MaxRoiPool: {opsets: [null, 21], note: not tested with double}
  MaxUnpool: {dtypes: [float, float16]}
  Mean:
    - {opsets: [null, 7], dtypes: [float, float16], same_shape: [data_0]}
    - {opsets: [8, null], dtypes: [float, float16]}
  MeanVarianceNormalization: {dtypes: [float], note: not tested with double}
  MelWeightMatrix:
    except:
      - {choices: {output_datatype: [float, float16]}, dtypes: {lower_edge_hertz: [float, double]}, unless: {same_dtype: [lower_edge_hertz, output]}}
  Min:
    - {opsets: [null, 7], dtypes: [float, float16], same_shape: [data_0]}
    - {opsets: [8, null], dtypes: [float, uint8, int8, int32, int64, float16, double, uint32, uint64]}
  Mish: [{opsets: [null, 21]}, {opsets: [22, null], dtypes: [float, float16]}]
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
  Optional: {opsets: [null, 27]}
  OptionalGetElement: {opsets: [null, 27]}
  OptionalHasElement: {opsets: [null, 27]}
  Or:
  PRelu:
    - {opsets: [null, 15], dtypes: [float, float16], except: [{dtypes: [uint64]}]}
    - {opsets: [16, null], dtypes: [float, int32, int64, float16, double, uint32]}
  Pad:
    - opsets: [null, 20]
      dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64, bfloat16]
      except: [{dtypes: {axes: [int32]}}, {dtypes: [bfloat16]}]
    - opsets: [21, null]
      dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64, bfloat16]
      except: [{dtypes: {axes: [int32]}}]
  Pow: {dtypes: {Y: [float, int32, int64, float16, double]}}
  QLinearConv:
    same_dtype: [x, y_zero_point]
    except:
      - {dtypes: {y_zero_point: [int8], w: [uint8]}}
      - {unless: {same_dtype: [x, w]}, outcome: wrong, note: off by 11}
  QLinearMatMul:
    except:
      - {dtypes: {b: [uint8, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}, unless: {same_dtype: [b, y_zero_point]}}
      - {ranks: [5], outcome: wrong, note: off by 20}
  QuantizeLinear:
    opsets: [null, 27]
    dtypes:
      x: [float, float16]
      y_scale: [float, float16]
      y: [uint8, int8, uint16, int16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, uint2, int2]
  RMSNormalization: {same_dtype: [X, scale]}
  RNN: {dtypes: [float, float16], choices: {layout: [0]}}
  RandomNormal: {opsets: [null, 21], choices: {dtype: [float, double]}}
  RandomNormalLike: {opsets: [null, 21], choices: {dtype: [float, double]}}
  RandomUniform: {opsets: [null, 21], choices: {dtype: [float, double]}}
  RandomUniformLike: {opsets: [null, 21], choices: {dtype: [float, double]}}
  Range: {dtypes: [float, int16, int32, int64, float16, double, bfloat16]}
  Reciprocal:
  ReduceL1: {dtypes: [float, int32, int64, float16, double]}
  ReduceL2: {dtypes: [float, int32, int64, float16, double]}
  ReduceLogSum: {note: not tested with uint32 or uint64}
  ReduceLogSumExp:
    - {opsets: [null, 17]}
    - {opsets: [18, null], dtypes: [float, int32, int64, float16, double, uint32, uint64, bfloat16]}
  ReduceMax: {dtypes: [float, uint8, int8, int32, int64, bool, float16, double]}
  ReduceMean: {dtypes: [float, int32, int64, float16, double]}
  ReduceMin: {dtypes: [float, uint8, int8, int32, int64, bool, float16, double]}
  ReduceProd: {dtypes: [float, int32, int64, float16, double]}
  ReduceSum: {dtypes: [float, int32, int64, float16, double]}
  ReduceSumSquare: {dtypes: [float, int32, int64, float16, double]}
  RegexFullMatch:
  Relu: {dtypes: [float, int8, int32, float16, double]}
  Reshape:
    - opsets: [null, 20]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
    - opsets: [21, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
  Resize:
    - {opsets: [null, 12], dtypes: {X: [float, uint8, int8, int32, float16]}, note: not tested with string or bool}
    - opsets: [13, null]
      dtypes: {X: [float, uint8, int8, int32, float16]}
      same_dtype: [roi, scales]
      note: not tested with string or bool
      except: [{ranks: [1, 3, 5], choices: {mode: [cubic]}}]
  ReverseSequence:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  RoiAlign: {opsets: [null, 21]}
  RotaryEmbedding:
  Round:
  STFT:
  Scan:
    dtypes:
      initial_state_and_scan_inputs: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
      final_state_and_scan_outputs: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
  Scatter:
  ScatterElements:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
    except: [{dtypes: [float16], choices: {reduction: [add]}}]
  ScatterND:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  Selu: {dtypes: [float, float16]}
  SequenceAt:
  SequenceConstruct:
  SequenceEmpty:
  SequenceErase:
  SequenceInsert:
  SequenceLength:
  SequenceMap:
  Shape:
    - opsets: [null, 20]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
      except: [{dtypes: [float8e4m3fn], unless: {static: true}}]
    - opsets: [21, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0, uint2, int2]
  Shrink: {note: not tested with double}
  Sigmoid:
  Sign: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64, bfloat16]}
  SimplifiedLayerNormalization:
  Sin:
  Sinh: {dtypes: [float, float16]}
  Size: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]}
  Slice:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  Softmax:
  SoftmaxCrossEntropyLoss:
  Softplus: {dtypes: [float, float16]}
  Softsign: {dtypes: [float, float16]}
  SpaceToDepth:
    - {opsets: [null, 27], dtypes: [float, uint8, int8, float16, double]}
    - opsets: [28, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  Split:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  SplitToSequence: {dtypes: {input: [float, int32, int64, string, bool, float16, double]}}
  Sqrt:
  Squeeze:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  StringConcat:
  StringNormalizer:
  StringSplit:
  Sub:
  Sum: [{opsets: [null, 7], same_shape: [data_0]}, {opsets: [8, null]}]
  Swish:
  Tan: {dtypes: [float, float16]}
  Tanh:
  TensorScatter:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16]
  TfIdfVectorizer:
  ThresholdedRelu: {dtypes: [float, float16]}
  Tile:
  TopK: {dtypes: [float, uint8, int8, int16, int32, int64, float16, double]}
  Transpose:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, uint2, int2]
  Trilu: {dtypes: [float, int32, int64, bool, float16, double], note: not tested with string}
  Unique: {dtypes: [float, int8, int64, string, float16, double, bfloat16]}
  Unsqueeze:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, bfloat16]
  Upsample: {dtypes: {X: [float, uint8, int8, int32, float16]}}
  Where: {dtypes: [float, uint8, int8, int32, int64, string, float16, double, uint32]}
  Xor:
  ai.onnx.ml/ArrayFeatureExtractor:
  ai.onnx.ml/Binarizer: {dtypes: [float]}
  ai.onnx.ml/CastMap:
  ai.onnx.ml/CategoryMapper:
  ai.onnx.ml/FeatureVectorizer:
  ai.onnx.ml/Imputer: {dtypes: [float, int64]}
  ai.onnx.ml/LabelEncoder: {dtypes: {X: [float, int64, string, double]}}
  ai.onnx.ml/LinearClassifier:
  ai.onnx.ml/LinearRegressor: {same_dtype: [X, Y], note: not tested with int32}
  ai.onnx.ml/Normalizer:
  ai.onnx.ml/OneHotEncoder: {dtypes: {X: [float, int64, string, double]}}
  ai.onnx.ml/SVMClassifier:
  ai.onnx.ml/SVMRegressor: {same_dtype: [X, Y], note: not tested with int32}
  ai.onnx.ml/Scaler: {note: not tested with int32 or int64}
  ai.onnx.ml/TreeEnsemble: {dtypes: [float, double]}
  ai.onnx.ml/TreeEnsembleClassifier:
  ai.onnx.ml/TreeEnsembleRegressor: {dtypes: {X: [float, double]}}
  ai.onnx.ml/ZipMap:
  com.microsoft/Attention:
  com.microsoft/BiasGelu:
  com.microsoft/DequantizeLinear:
  com.microsoft/DynamicQuantizeMatMul: {except: [{dtypes: {B: [int8]}, outcome: wrong, note: off by 4.7}]}
  com.microsoft/EmbedLayerNormalization:
  com.microsoft/FastGelu:
  com.microsoft/FusedConv:
  com.microsoft/FusedGemm:
  com.microsoft/FusedMatMul:
  com.microsoft/GatherBlockQuantized: {dtypes: {data: [uint8, uint4, int4]}}
  com.microsoft/Gelu:
  com.microsoft/GroupQueryAttention:
  com.microsoft/MatMulBnb4:
  com.microsoft/MatMulIntegerToFloat: {except: [{dtypes: {B: [int8]}, outcome: wrong, note: off by 2.9}]}
  com.microsoft/MatMulNBits:
  com.microsoft/MultiHeadAttention: {ranks: [3, 4]}
  com.microsoft/NhwcMaxPool:
  com.microsoft/QAttention: {except: [{dtypes: {weight: [int8]}, outcome: wrong, note: off by 0.13}]}
  com.microsoft/QEmbedLayerNormalization:
  com.microsoft/QGemm: {except: [{unless: {same_dtype: [A, B]}, outcome: wrong, note: off by 2.6}]}
  com.microsoft/QLinearAdd:
  com.microsoft/QLinearAveragePool:
  com.microsoft/QLinearConcat:
  com.microsoft/QLinearConv: {except: [{unless: {same_dtype: [x, w]}, outcome: wrong, note: off by 6}]}
  com.microsoft/QLinearGlobalAveragePool:
  com.microsoft/QLinearLeakyRelu:
  com.microsoft/QLinearMul:
  com.microsoft/QLinearSigmoid:
  com.microsoft/QLinearSoftmax:
  com.microsoft/QLinearWhere:
  com.microsoft/QuantizeLinear:
  com.microsoft/QuickGelu:
  com.microsoft/RotaryEmbedding:
  com.microsoft/SkipLayerNormalization:
  com.microsoft/SkipSimplifiedLayerNormalization:
  com.microsoft/TransposeMatMul:
untested:
  [ai.onnx.preview.training/Gradient]
