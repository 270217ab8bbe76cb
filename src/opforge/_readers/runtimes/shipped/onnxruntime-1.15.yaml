# Measured by `opforge conformance` with 29,750 cases, on onnx 1.24.0. 273 more had no certain result, and were set
# aside. An operator that is not listed ran in no case.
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
  ArgMax:
    - {opsets: [null, 10], dtypes: [float, uint8, int8, int32, float16, double], except: [{dtypes: [double]}]}
    - {opsets: [11, null], dtypes: [float, uint8, int8, int32, float16, double]}
  ArgMin:
    - {opsets: [null, 10], dtypes: [float, int32, float16, double], except: [{dtypes: [double]}]}
    - {opsets: [11, null], dtypes: [float, int32, float16, double]}
  Asin: {dtypes: [float, float16]}
  Asinh: {dtypes: [float, float16]}
  Atan: {dtypes: [float, float16]}
  Atanh: {dtypes: [float, float16]}
  AveragePool: {opsets: [null, 18], dtypes: [float, float16]}
  BatchNormalization:
    note: not tested with opset 9
    except: [{dtypes: {input_mean: [double], X: [float]}}, {dtypes: {scale: [double], X: [float]}}]
  Bernoulli:
  BitShift: {dtypes: [uint8, uint32, uint64]}
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {note: not tested with double}
  Cast: {opsets: [null, 18], except: [{dtypes: {input: [string]}, constant: [input]}]}
  CastLike: {opsets: [null, 18]}
  Ceil:
  Celu:
  CenterCropPad:
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    note: not tested with string
    except: [{dtypes: {shape: [int32]}}]
  Clip: {dtypes: [float, uint8, int8, int32, int64, float16, uint32, uint64]}
  Col2Im: {dtypes: [float, float16], except: [{ranks: {output: [5]}, outcome: wrong, note: off by 1.6e+35}]}
  Compress:
  Concat:
  ConcatFromSequence:
  Constant:
  ConstantOfShape:
  Conv:
    dtypes: [float, float16]
    except:
      - {choices: {auto_pad: [SAME_UPPER]}, unless: {bounds: {strides: {max: 2}}}, outcome: wrong, note: off by 3.2}
  ConvInteger:
    dtypes: {w: [uint8]}
    ranks: {w_zero_point: [0]}
    except: [{absent: [x_zero_point], present: [w_zero_point], outcome: crash, note: Segmentation fault}]
  ConvTranspose: {dtypes: [float, float16]}
  Cos: {dtypes: [float, float16]}
  Cosh: {dtypes: [float, float16]}
  CumSum: {dtypes: [float, int32, int64, float16, double]}
  DFT:
    except:
      - {choices: {onesided: [1], inverse: [1]}}
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
  DepthToSpace: {dtypes: [float, float16, double]}
  DequantizeLinear: {opsets: [null, 18]}
  Det: {dtypes: [float, float16]}
  Div: {dtypes: [float, int32, int64, float16, double]}
  Dropout:
  DynamicQuantizeLinear:
  Einsum: {dtypes: [float, int32, int64, float16, double]}
  Elu: {dtypes: [float, float16]}
  Equal: {opsets: [null, 18], dtypes: [float, int32, int64, bool, float16, double]}
  Erf: {dtypes: [float, float16]}
  Exp:
  Expand:
  EyeLike:
    dtypes:
      input: [float, uint8, int16, int32, int64, float16, double, uint32, uint64]
      output: [float, int32, int64, float16, double, uint64]
    choices: {dtype: [float, uint8, int8, uint16, int16, int32, int64, bool, double, uint32, uint64]}
  Flatten:
  Floor:
  GRU:
    - {opsets: [null, 13], dtypes: [float, float16]}
    - {opsets: [14, null], dtypes: [float, float16], choices: {layout: [0]}, except: [{absent: [Y], constant: [X]}]}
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
  HammingWindow: {note: not tested with double}
  HannWindow: {except: [{choices: {output_datatype: [double]}, outcome: wrong, note: only as exact as float32}]}
  HardSigmoid: {dtypes: [float, float16]}
  HardSwish: {dtypes: [float, float16]}
  Hardmax: {dtypes: [float, float16]}
  Identity:
    - {opsets: [null, 15], except: [{dtypes: [string], constant: [input]}]}
    - {opsets: [16, 18], except: [{ranks: [4], values: containers}]}
  If: {opsets: [null, 18]}
  InstanceNormalization: {dtypes: [float, float16]}
  IsInf:
  IsNaN:
  LRN: {dtypes: [float, float16], ranks: [4], except: [{choices: {size: [2]}}]}
  LSTM:
    dtypes: [float, float16]
    choices: {layout: [0]}
    except: [{constant: [X, R], present: [Y_c], absent: [initial_c]}]
  LayerNormalization:
    except:
      - {dtypes: {Scale: [float16, double]}, unless: {constant: [X]}}
      - {ranks: {Scale: [1]}, unless: {bounds: {axis: {min: -1}}}}
      - {choices: {axis: [0, 1]}, ranks: {Scale: [1], X: [3, 5]}}
      - {values: offset, outcome: wrong, note: off by 0.00041}
  LeakyRelu: [{opsets: [null, 15], dtypes: [float, float16]}, {opsets: [16, null]}]
  Less: {dtypes: [float, int32, int64, float16, double]}
  LessOrEqual: {dtypes: [float, int32, int64, float16, double]}
  Log:
  LogSoftmax:
  Loop: {opsets: [null, 18]}
  LpNormalization:
  LpPool:
    dtypes: [float, float16]
    except:
      - {choices: {ceil_mode: [1]}, unless: {bounds: {kernel_shape: {min: 2}}}, outcome: wrong, note: 'the shape [1, 2, 3, 4] against [1, 2, 4, 4]'}
  MatMul:
  MatMulInteger:
    except: [{dtypes: {A: [int8], B: [uint8]}}, {unless: {same_dtype: [A, B]}, outcome: wrong, note: off by 6.1e+03}]
  Max:
    - {opsets: [null, 7], dtypes: [float, float16], same_shape: [data_0]}
    - {opsets: [8, null], dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  MaxPool:
    - {opsets: [null, 7], dtypes: [float, float16]}
    - opsets: [8, null]
      except:
        - {choices: {ceil_mode: [1]}, unless: {bounds: {kernel_shape: {max: 3}}}, outcome: wrong, note: 'the shape [1, 2, 2, 4] against [1, 2, 3, 4]'}
  MaxRoiPool: {note: not tested with double}
  MaxUnpool: {dtypes: [float, float16]}
  Mean:
    - {opsets: [null, 7], dtypes: [float, float16], same_shape: [data_0]}
    - {opsets: [8, null], dtypes: [float, float16]}
  MeanVarianceNormalization:
    note: not tested with double
    except: [{outcome: refused, note: 'some nodes run, but no rule tells which'}]
  MelWeightMatrix:
    except:
      - {choices: {output_datatype: [float, float16]}, dtypes: {lower_edge_hertz: [float, double]}, unless: {same_dtype: [lower_edge_hertz, output]}}
  Min:
    - {opsets: [null, 7], dtypes: [float, float16], same_shape: [data_0]}
    - {opsets: [8, null], dtypes: [float, int32, int64, float16, double, uint32, uint64]}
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
  Optional: {except: [{constant: [input]}]}
  OptionalGetElement:
    - {opsets: [null, 17], except: [{values: containers}, {values: containers}]}
    - {opsets: [18, null], except: [{values: containers}]}
  OptionalHasElement: {except: [{outcome: refused, note: 'some nodes run, but no rule tells which'}]}
  Or:
  PRelu:
    - {opsets: [null, 15], dtypes: [float, float16], except: [{dtypes: [uint32, uint64]}]}
    - {opsets: [16, null], dtypes: [float, int32, int64, float16, double]}
  Pad:
    opsets: [null, 18]
    dtypes: [float, uint8, int8, int32, int64, bool, float16, double, uint32, uint64]
    except: [{dtypes: {axes: [int32]}}]
  Pow: {dtypes: {Y: [float, int32, int64, float16, double]}}
  QLinearConv:
    ranks: {w_scale: [0]}
    same_dtype: [x, y_zero_point]
    except:
      - {dtypes: {y_zero_point: [int8], w: [uint8]}}
      - {unless: {same_dtype: [x, w]}, outcome: wrong, note: off by 11}
  QLinearMatMul: {same_dtype: [a, y_zero_point]}
  QuantizeLinear: {opsets: [null, 18], dtypes: {x: [float]}, note: not tested with float16}
  RNN: {dtypes: [float, float16], choices: {layout: [0]}}
  RandomNormal: {choices: {dtype: [float, double]}}
  RandomNormalLike: {choices: {dtype: [float, double]}}
  RandomUniform: {choices: {dtype: [float, double]}}
  RandomUniformLike: {choices: {dtype: [float, double]}}
  Range:
  Reciprocal:
  ReduceL1:
    dtypes: [float, int32, int64, float16]
    except:
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [1, 1, 1, 1]'}
  ReduceL2:
    dtypes: [float, int32, int64, float16]
    except:
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [1, 1, 1, 1]'}
  ReduceLogSum:
    dtypes: [float, int32, int64, float16]
    note: not tested with uint32 or uint64
    except:
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [1, 1, 1, 1]'}
  ReduceLogSumExp:
    except:
      - {ranks: [0], dtypes: [float16]}
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [1, 1, 1, 1]'}
      - {dtypes: [int32, int64], outcome: wrong, note: off by 1}
  ReduceMax:
    dtypes: [float, uint8, int8, int32, int64, float16, double]
    except:
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [1, 1, 1, 1]'}
  ReduceMean:
    dtypes: [float, int32, float16, double]
    except:
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [1, 1, 1, 1]'}
  ReduceMin:
    dtypes: [float, uint8, int8, int32, int64, float16, double]
    except:
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [1, 1, 1, 1]'}
  ReduceProd:
    dtypes: [float, int32, int64, float16]
    except:
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [1, 1, 1, 1]'}
  ReduceSum:
    dtypes: [float, int32, int64, float16, double]
    except: [{choices: {noop_with_empty_axes: [1]}, absent: [axes], ranks: [4]}]
  ReduceSumSquare:
    dtypes: [float, int32, int64, float16, double]
    except:
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: 'the shape [2, 3, 4, 5] against [1, 1, 1, 1]'}
  Relu: {dtypes: [float, int8, int32, float16, double]}
  Reshape: {opsets: [null, 18]}
  Resize:
    - {opsets: [null, 12], dtypes: {X: [float, uint8, int8, int32, float16]}, note: not tested with string or bool}
    - opsets: [13, 18]
      dtypes: {X: [float, uint8, int8, int32, float16]}
      same_dtype: [roi, scales]
      note: not tested with string or bool
      except:
        - {ranks: [3, 5], choices: {mode: [cubic]}}
        - {unless: {bounds: {axes: {min: 0}}}, outcome: crash, note: Aborted}
        - {choices: {antialias: [1]}, ranks: [2], outcome: crash, note: Aborted}
    - opsets: [19, null]
      dtypes: {X: [float, uint8, int8, int32, float16]}
      same_dtype: [roi, scales]
      note: not tested with string or bool
      except: [{dtypes: {X: [float16]}}, {unless: {bounds: {axes: {min: 0}}}, outcome: crash, note: Aborted}]
  ReverseSequence:
  RoiAlign:
  Round:
  STFT:
    except:
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
      - {choices: {onesided: [0]}, outcome: wrong, note: NaN or infinity in other places}
  Scan: {opsets: [null, 18]}
  Scatter:
  ScatterElements: {except: [{dtypes: [float16], choices: {reduction: [add]}}]}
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
  SimplifiedLayerNormalization: {same_dtype: [X, inv_std_var]}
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
  SplitToSequence: {dtypes: {input: [float, int32, int64, string, double]}}
  Sqrt:
  Squeeze:
  StringNormalizer: {except: [{constant: [X]}]}
  Sub: {dtypes: [float, int32, int64, float16, double]}
  Sum: [{opsets: [null, 7], same_shape: [data_0]}, {opsets: [8, null]}]
  Tan: {dtypes: [float, float16]}
  Tanh:
  TfIdfVectorizer: {except: [{dtypes: {X: [string]}, constant: [X]}]}
  ThresholdedRelu: {dtypes: [float, float16]}
  Tile:
  TopK: {dtypes: [float, int32, int64, float16, double]}
  Transpose:
  Trilu: {dtypes: [float, int64, float16, double], note: not tested with string}
  Unique: {dtypes: [float, int8, int64, string, float16]}
  Unsqueeze:
  Upsample: {dtypes: {X: [float, uint8, int8, int32, float16]}}
  Where: {dtypes: [float, uint8, int32, int64, string, float16, double]}
  Xor:
  ai.onnx.ml/ArrayFeatureExtractor:
  ai.onnx.ml/Binarizer: {dtypes: [float]}
  ai.onnx.ml/CastMap:
  ai.onnx.ml/CategoryMapper:
  ai.onnx.ml/FeatureVectorizer:
  ai.onnx.ml/Imputer: {dtypes: [float, int64]}
  ai.onnx.ml/LabelEncoder:
  ai.onnx.ml/LinearClassifier:
  ai.onnx.ml/LinearRegressor: {same_dtype: [X, Y], note: not tested with int32}
  ai.onnx.ml/Normalizer:
  ai.onnx.ml/OneHotEncoder: {dtypes: {X: [float, int64, string, double]}}
  ai.onnx.ml/SVMClassifier:
  ai.onnx.ml/SVMRegressor: {same_dtype: [X, Y], note: not tested with int32}
  ai.onnx.ml/Scaler: {note: not tested with int32 or int64}
  ai.onnx.ml/TreeEnsembleClassifier:
  ai.onnx.ml/TreeEnsembleRegressor: {dtypes: {X: [float, double]}}
  ai.onnx.ml/ZipMap:
  com.microsoft/Attention:
    except:
      - {present: [attention_bias], unless: {bounds: {num_heads: {max: 1}}}}
      - {absent: [bias], outcome: crash, note: Segmentation fault}
      - {unless: {bounds: {unidirectional: {max: 0}}}, outcome: wrong, note: off by 0.84}
      - {present: [attention_bias], outcome: wrong, note: off by 0.27}
  com.microsoft/BiasGelu:
  com.microsoft/DequantizeLinear: {dtypes: {x: [uint8, int8]}, present: [x_zero_point]}
  com.microsoft/DynamicQuantizeMatMul: {except: [{dtypes: {B: [int8]}, outcome: wrong, note: off by 4.7}]}
  com.microsoft/EmbedLayerNormalization:
  com.microsoft/FastGelu:
  com.microsoft/FusedConv: {except: [{ranks: {Z: [4]}, constant: [B]}]}
  com.microsoft/FusedGemm:
  com.microsoft/FusedMatMul: {dtypes: [float, float16]}
  com.microsoft/Gelu:
  com.microsoft/MatMulIntegerToFloat: {except: [{dtypes: {B: [int8]}, outcome: wrong, note: off by 2.9}]}
  com.microsoft/MultiHeadAttention:
    absent: [unidirectional]
    ranks: [3, 4]
    except:
      - {ranks: {key_padding_mask: [3]}}
      - {unless: {bounds: {key_padding_mask: {min: 1}}}, outcome: crash, note: Aborted}
      - {unless: {bounds: {num_heads: {max: 1}}}, outcome: wrong, note: off by 1.6}
      - {present: [past_key], outcome: wrong, note: off by 1.9}
      - {present: [attention_bias], outcome: wrong, note: off by 0.59}
  com.microsoft/NhwcMaxPool:
  com.microsoft/QAttention:
    except:
      - {dtypes: {weight: [int8]}, outcome: wrong, note: off by 0.13}
      - {unless: {bounds: {unidirectional: {max: 0}}}, outcome: wrong, note: off by 0.28}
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
  com.microsoft/QLinearSoftmax: {except: [{dtypes: {X: [int8]}, outcome: wrong, note: off by 2.2e+02}]}
  com.microsoft/QLinearWhere:
  com.microsoft/QuantizeLinear: {dtypes: {y: [uint8, int8]}, present: [y_zero_point]}
  com.microsoft/QuickGelu:
  com.microsoft/SkipLayerNormalization:
    except:
      - {ranks: [3], unless: {same_shape: [input, skip]}}
      - {present: [inv_std_var], outcome: wrong, note: other contents}
      - {present: [mean], outcome: wrong, note: other contents}
  com.microsoft/TransposeMatMul:
untested:
  [ai.onnx.preview.training/Gradient]
