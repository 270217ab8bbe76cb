# Measured by `opforge conformance` with 11,531 cases, on onnx 1.24.0. 144 more had no certain result, and were set
# aside. An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others
# briefly.
format: 1
runtime: onnxruntime
version: 1.15.1
evidence: measured
opsets: {ai.onnx: [7, 19], ai.onnx.ml: [1, 3]}
ir_version: 9
dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, double, uint32, uint64]
operators:
  Abs:
  Acos: {dtypes: [float, float16]}
  Acosh: {dtypes: [float, float16]}
  Add: {dtypes: [float, int32, int64, float16, double]}
  And:
  ArgMax: {dtypes: [float, uint8, int8, int32, float16, double]}
  ArgMin: {dtypes: [float, int32, float16, double]}
  Asin: {dtypes: [float, float16]}
  Asinh: {dtypes: [float, float16]}
  Atan: {dtypes: [float, float16]}
  Atanh: {dtypes: [float, float16]}
  AveragePool: {opsets: [null, 18], dtypes: [float, float16]}
  BatchNormalization:
    note: not tested with opset 9
    except: [{dtypes: {input_mean: [float, double], scale: [float, double]}, unless: {same_dtype: [scale, input_mean]}}]
  Bernoulli:
  BitShift: {dtypes: [uint8, uint32, uint64]}
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {note: not tested with double}
  Cast: {opsets: [null, 18]}
  CastLike: {opsets: [null, 18]}
  Ceil:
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
  ConvInteger:
    dtypes: {w: [uint8]}
    ranks: {w_zero_point: [0]}
    except: [{absent: [x_zero_point], outcome: crash, note: Segmentation fault}]
  ConvTranspose: {dtypes: [float, float16]}
  Cos: {dtypes: [float, float16]}
  Cosh: {dtypes: [float, float16]}
  CumSum: {dtypes: [float, int32, int64, float16, double]}
  DepthToSpace: {dtypes: [float, float16, double]}
  DequantizeLinear: {opsets: [null, 18]}
  Det: {dtypes: [float, float16]}
  Div: {dtypes: [float, int32, int64, float16, double]}
  Dropout:
  DynamicQuantizeLinear:
  Einsum: {dtypes: [float, int32, int64, float16, double]}
  Elu: {dtypes: [float, float16]}
  Equal: {opsets: [null, 18], dtypes: [float, int32, int64, string, bool, float16, double]}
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
  Gemm: {dtypes: [float, float16, double]}
  GlobalAveragePool: {dtypes: [float, float16]}
  GlobalLpPool: {dtypes: [float, float16]}
  GlobalMaxPool: {dtypes: [float, float16]}
  Greater: {dtypes: [float, int32, int64, float16, double]}
  GreaterOrEqual: {dtypes: [float, int32, int64, float16, double]}
  GridSample: {dtypes: {grid: [float, float16]}}
  HammingWindow: {except: [{choices: {output_datatype: [double]}, outcome: wrong, note: only as exact as float32}]}
  HannWindow: {except: [{choices: {output_datatype: [double]}, outcome: wrong, note: only as exact as float32}]}
  HardSigmoid: {dtypes: [float, float16]}
  HardSwish: {dtypes: [float, float16]}
  Hardmax: {dtypes: [float, float16]}
  Identity: {opsets: [null, 18], except: [{ranks: [4], values: containers}]}
  If: {opsets: [null, 18]}
  InstanceNormalization: {dtypes: [float, float16]}
  IsInf:
  IsNaN:
  LRN: {ranks: [4], dtypes: [float, float16], except: [{choices: {size: [2]}}]}
  LSTM: {choices: {layout: [0]}, dtypes: [float, float16]}
  LayerNormalization:
    except:
      - {ranks: {Scale: [1]}, unless: {bounds: {axis: {min: -1}}}}
      - {choices: {axis: [0, 1]}, ranks: {Scale: [1]}}
      - {values: offset, outcome: wrong, note: off by 0.028}
  LeakyRelu:
  Less: {dtypes: [float, int32, int64, float16, double]}
  LessOrEqual: {dtypes: [float, int32, int64, float16, double]}
  Log:
  LogSoftmax:
  Loop: {opsets: [null, 18]}
  LpNormalization:
  LpPool: {dtypes: [float, float16]}
  MatMul:
  MatMulInteger:
  Max: {dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  MaxPool: [{opsets: [null, 7], dtypes: [float, uint8, int8, float16]}, {opsets: [8, null]}]
  MaxRoiPool: {note: not tested with double}
  MaxUnpool: {dtypes: [float, float16]}
  Mean: {dtypes: [float, float16]}
  MeanVarianceNormalization: {note: not tested with double, except: [{outcome: refused}]}
  MelWeightMatrix:
    except:
      - {choices: {output_datatype: [float, float16]}, dtypes: {lower_edge_hertz: [float, double]}, unless: {same_dtype: [lower_edge_hertz, output]}}
  Min: {dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  Mish: {dtypes: [float, float16]}
  Mod:
  Mul: {dtypes: [float, int32, int64, float16, double]}
  Multinomial: {note: not tested with double}
  Neg: {dtypes: [float, int8, int32, int64, float16, double]}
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
  PRelu: {dtypes: [float, int32, int64, float16, double]}
  Pad:
    opsets: [null, 18]
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    except: [{dtypes: {axes: [int32]}}]
  Pow: {dtypes: {Y: [float, int32, int64, float16, double]}}
  QLinearConv: {ranks: {w_scale: [0]}, except: [{dtypes: {y_zero_point: [int8], w: [uint8]}}]}
  QLinearMatMul: {same_dtype: [a, y_zero_point]}
  QuantizeLinear: {opsets: [null, 18], dtypes: {x: [float, float16]}}
  RNN: {choices: {layout: [0]}, dtypes: [float, float16]}
  RandomNormal: {choices: {dtype: [float, double]}}
  RandomNormalLike: {choices: {dtype: [float, double]}}
  RandomUniform: {choices: {dtype: [float, double]}}
  RandomUniformLike: {choices: {dtype: [float, double]}}
  Range:
  Reciprocal:
  ReduceL1:
    - {opsets: [null, 17], dtypes: [float, int32, int64, float16, double], except: [{dtypes: [double]}]}
    - {opsets: [18, null], dtypes: [float, int32, int64, float16, double]}
  ReduceL2:
    dtypes: [float, int32, int64]
    except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]
  ReduceLogSum:
    - opsets: [null, 17]
      dtypes: [float, int32, int64, float16]
      note: not tested with uint32 or uint64
      except:
        - {choices: {noop_with_empty_axes: [1], keepdims: [0]}, outcome: wrong, note: 'the shape [1, 3, 4, 5] against []'}
    - opsets: [18, null]
      note: not tested with uint32 or uint64
      except:
        - {choices: {noop_with_empty_axes: [1], keepdims: [0]}, outcome: wrong, note: 'the shape [1, 3, 4, 5] against []'}
  ReduceLogSumExp:
    except:
      - {choices: {noop_with_empty_axes: [1]}, absent: [axes], outcome: wrong, note: 'the shape [3, 5] against [1, 1]'}
      - {dtypes: [int32, int64], outcome: wrong, note: off by 1 for negative values}
  ReduceMax:
    dtypes: [float, uint8, int8, int32, int64, float16, double]
    except:
      - {choices: {noop_with_empty_axes: [1], keepdims: [0]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [] for negative values'}
  ReduceMean: {dtypes: [float, int32, float16, double]}
  ReduceMin: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  ReduceProd: {dtypes: [float, int32, int64, float16]}
  ReduceSum: {dtypes: [float, int32, int64, float16, double]}
  ReduceSumSquare: {dtypes: [float, int32, int64, float16, double]}
  Relu: {dtypes: [float, int8, int32, float16, double]}
  Reshape: {opsets: [null, 18]}
  Resize:
    - opsets: [null, 12]
      dtypes: {X: [float, uint8, int8, int32, float16]}
      note: not tested with string or bool
      except: [{unless: {bounds: {axes: {min: 2}}}, outcome: crash, note: Aborted}]
    - opsets: [13, 18]
      dtypes: {X: [float, uint8, int8, int32, float16]}
      same_dtype: [roi, scales]
      note: not tested with string or bool
      except: [{unless: {bounds: {axes: {min: 2}}}, outcome: crash, note: Aborted}]
    - opsets: [19, null]
      dtypes: {X: [float, uint8, int8, int32, float16]}
      same_dtype: [roi, scales]
      note: not tested with string or bool
      except: [{dtypes: {X: [float16]}}, {unless: {bounds: {axes: {min: 2}}}, outcome: crash, note: Aborted}]
  ReverseSequence:
  RoiAlign:
  Round:
  Scan: {opsets: [null, 18]}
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
  Shape: [{opsets: [null, 18]}, {opsets: [19, null], static: true}]
  Shrink: {note: not tested with double}
  Sigmoid:
  Sign:
  SimplifiedLayerNormalization:
  Sin:
  Sinh: {dtypes: [float, float16]}
  Size: {opsets: [null, 18]}
  Slice:
  Softmax:
  SoftmaxCrossEntropyLoss:
  Softplus: {dtypes: [float, float16]}
  Softsign: {dtypes: [float, float16]}
  SpaceToDepth: {dtypes: [float, float16, double]}
  Split:
  SplitToSequence: {dtypes: {input: [float, int32, int64, double]}}
  Sqrt:
  Squeeze:
  StringNormalizer: {except: [{constant: [X]}]}
  Sub: {dtypes: [float, int32, int64, float16, double]}
  Sum:
  Tan: {dtypes: [float, float16]}
  Tanh:
  TfIdfVectorizer: {except: [{dtypes: {X: [string]}, unless: {bounds: {max_skip_count: {max: 0}}}}]}
  ThresholdedRelu: {dtypes: [float, float16]}
  Tile:
  TopK: {dtypes: [float, int32, int64, float16, double]}
  Transpose:
  Trilu: {dtypes: [float, int64, float16, double]}
  Unsqueeze:
  Upsample: {dtypes: {X: [float, uint8, int8, int32, float16]}}
  Where: {dtypes: [float, uint8, int32, int64, string, float16, double]}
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
