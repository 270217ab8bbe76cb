# Measured by `opforge conformance` with 39,404 cases, on onnx 1.24.0. 482 more had no certain result, and were set
# aside. An operator that is not listed ran in no case.
format: 1
runtime: onnxruntime-web
version: 1.31.1
evidence: measured
opsets: {ai.onnx: [7, 26], ai.onnx.ml: [1, 5]}
ir_version: 13
dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]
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
  Attention:
    - opsets: [null, 23]
      same_dtype: [Q, V]
      except:
        - {present: [qk_matmul_output], unless: {static: true}}
        - {choices: {qk_matmul_output_mode: [2]}, outcome: wrong, note: NaN or infinity in other places}
    - opsets: [24, null]
      absent: [left_window_size, right_window_size]
      same_dtype: [Q, V]
      except: [{choices: {qk_matmul_output_mode: [2]}, outcome: wrong, note: NaN or infinity in other places}]
  AveragePool: {dtypes: [float, float16]}
  BatchNormalization:
    note: not tested with opset 9
    except: [{dtypes: {input_mean: [double], X: [float]}}, {dtypes: {scale: [double], X: [float]}}]
  Bernoulli: {opsets: [null, 21]}
  BitCast: {dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}}
  BitShift: {dtypes: [uint8, uint32, uint64]}
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {note: not tested with double}
  Cast:
    dtypes:
      input: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, uint4, int4]
      output: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, uint4, int4]
    choices: {to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  CastLike:
    dtypes:
      input: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, float8e5m2, uint4, int4]
    except: [{dtypes: {input: [float8e5m2]}, unless: {constant: [input]}}]
  Ceil:
  Celu:
  CenterCropPad:
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    note: not tested with string
    except: [{dtypes: {shape: [int32]}}]
  Clip: {dtypes: [float, uint8, int8, int32, int64, float16, uint32, uint64]}
  Col2Im: {dtypes: [float, float16]}
  Compress:
  Concat:
  Constant:
  ConstantOfShape:
  Conv: {dtypes: [float, float16]}
  ConvInteger: {ranks: {w_zero_point: [0]}}
  ConvTranspose: {dtypes: [float, float16], except: [{present: [B], unless: {bounds: {output_shape: {min: 4}}}}]}
  Cos:
  Cosh: {dtypes: [float, float16]}
  CumProd:
  CumSum: {dtypes: [float, int32, int64, float16, double]}
  DFT:
  DeformConv: {note: not tested with double}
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
  EyeLike:
    dtypes: {input: [float, int32, int64, float16, double, uint64]}
    choices: {dtype: [float, int32, int64, double, uint64]}
  Flatten:
  Floor:
  GRU: {dtypes: [float, float16], choices: {layout: [0]}}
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
  GridSample: {dtypes: {X: [float, float16], grid: [float, float16]}, except: [{ranks: [5], choices: {mode: [cubic]}}]}
  GroupNormalization:
  HammingWindow: {note: not tested with double}
  HannWindow:
  HardSigmoid: {dtypes: [float, float16]}
  HardSwish: {dtypes: [float, float16]}
  Hardmax: {dtypes: [float, float16]}
  Identity: {except: [{values: containers}]}
  If:
  InstanceNormalization: {dtypes: [float, float16]}
  IsInf:
  IsNaN:
  LRN: {dtypes: [float, float16], ranks: [4], except: [{choices: {size: [2]}}]}
  LSTM: {dtypes: [float, float16], choices: {layout: [0]}}
  LayerNormalization:
  LeakyRelu: [{opsets: [null, 15], dtypes: [float, float16]}, {opsets: [16, null]}]
  Less:
  LessOrEqual:
  Log:
  LogSoftmax:
  Loop:
  LpNormalization:
  LpPool: {dtypes: [float, float16]}
  MatMul:
  MatMulInteger:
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
  Optional: {absent: [type], except: [{values: containers}]}
  OptionalGetElement: {except: [{values: containers}]}
  OptionalHasElement: {except: [{outcome: refused, note: 'some nodes run, but no rule tells which'}]}
  Or:
  PRelu:
    - {opsets: [null, 15], dtypes: [float, float16], except: [{dtypes: [uint64]}]}
    - {opsets: [16, null], dtypes: [float, int32, int64, float16, double, uint32]}
  Pad:
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    except: [{dtypes: {axes: [int32]}}]
  Pow: {dtypes: {Y: [float, int32, int64, float16, double]}}
  QLinearConv: {same_dtype: [x, y_zero_point], except: [{dtypes: {y_zero_point: [int8], w: [uint8]}}]}
  QLinearMatMul: {same_dtype: [a, y_zero_point]}
  QuantizeLinear:
    dtypes: {x: [float, float16], y_scale: [float, float16]}
    except: [{dtypes: {x: [float16]}, outcome: wrong, note: off by 1}]
  RMSNormalization: {same_dtype: [X, scale]}
  RNN: {dtypes: [float, float16], choices: {layout: [0]}}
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
  ReduceMax: {dtypes: [float, uint8, int8, int32, int64, bool, float16, double]}
  ReduceMean: {dtypes: [float, int32, int64, float16, double]}
  ReduceMin: {dtypes: [float, uint8, int8, int32, int64, bool, float16, double]}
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
      except: [{ranks: [1, 3, 5], choices: {mode: [cubic]}}]
  ReverseSequence:
  RoiAlign: {opsets: [null, 21]}
  RotaryEmbedding:
  Round:
  STFT:
  Scan:
  Scatter:
  ScatterElements: {except: [{dtypes: [float16], choices: {reduction: [add]}}]}
  ScatterND:
  Selu: {dtypes: [float, float16]}
  Shape:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64, uint4, int4]
  Shrink: {note: not tested with double}
  Sigmoid:
  Sign:
  SimplifiedLayerNormalization: {except: [{ranks: {scale: [2]}, present: [inv_std_var]}]}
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
  Sum: [{opsets: [null, 7], same_shape: [data_0]}, {opsets: [8, null]}]
  Swish:
  Tan: {dtypes: [float, float16]}
  Tanh:
  TensorScatter: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  TfIdfVectorizer:
  ThresholdedRelu: {dtypes: [float, float16]}
  Tile:
  TopK: {dtypes: [float, uint8, int8, int16, int32, int64, float16, double]}
  Transpose:
  Trilu: {dtypes: [float, int32, int64, bool, float16, double], note: not tested with string}
  Unique: {dtypes: [float, int8, int64, string, float16, double]}
  Unsqueeze:
  Upsample: {dtypes: {X: [float, uint8, int8, int32, float16]}}
  Where: {dtypes: [float, uint8, int8, int32, int64, string, float16, double, uint32]}
  Xor:
  ai.onnx.ml/ArrayFeatureExtractor:
  ai.onnx.ml/Binarizer: {dtypes: [float]}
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
  com.microsoft/Attention: {present: [bias]}
  com.microsoft/BiasGelu:
  com.microsoft/DequantizeLinear:
  com.microsoft/DynamicQuantizeMatMul:
  com.microsoft/EmbedLayerNormalization:
  com.microsoft/FastGelu:
  com.microsoft/FusedConv:
  com.microsoft/FusedGemm:
  com.microsoft/FusedMatMul:
  com.microsoft/GatherBlockQuantized: {dtypes: {data: [uint8, uint4, int4]}}
  com.microsoft/Gelu:
  com.microsoft/GroupQueryAttention:
    except: [{unless: {bounds: {seqlens_k: {min: 1}}}, outcome: wrong, note: off by 0.31}]
  com.microsoft/MatMulBnb4:
  com.microsoft/MatMulIntegerToFloat:
  com.microsoft/MatMulNBits:
  com.microsoft/MultiHeadAttention: {ranks: [3, 4]}
  com.microsoft/NhwcMaxPool:
  com.microsoft/QAttention:
  com.microsoft/QEmbedLayerNormalization:
  com.microsoft/QGemm:
  com.microsoft/QLinearAdd:
  com.microsoft/QLinearAveragePool:
  com.microsoft/QLinearConcat:
  com.microsoft/QLinearConv:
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
