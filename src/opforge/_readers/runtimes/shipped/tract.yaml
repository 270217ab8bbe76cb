# Measured by `opforge conformance` with 12,892 cases, on onnx 1.24.0. 155 more had no certain result, and were set
# aside. An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others
# briefly.
format: 1
runtime: tract
version: 0.23.9
evidence: measured
opsets: {ai.onnx: [7, 29], ai.onnx.ml: [1, 5]}
ir_version: 14
local_functions: false
dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16, uint4, int4, float4e2m1, float8e8m0]
operators:
  Abs: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Acos:
  Acosh:
  Add: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  And:
  ArgMax: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double]}
  ArgMin: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double]}
  Asin:
  Asinh:
  Atan:
  Atanh:
  AveragePool:
  BatchNormalization:
    same_dtype: [scale, input_mean]
    constant: [scale, B, mean, var, input_mean, input_var]
    choices: {spatial: [1], training_mode: [0]}
    dtypes: {X: [float, float16, double]}
    note: not tested with opset 9
  BitShift:
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {choices: {output_datatype: [float, float16]}, constant: [size], note: not tested with double}
  Cast:
    choices: {to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
    dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  CastLike:
    dtypes: {target_type: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Ceil: {dtypes: [float, float16, double]}
  Celu: {except: [{unless: {choices: {alpha: [1.0]}}, outcome: wrong, note: off by 0.42}]}
  Clip: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Compress: {constant: [input]}
  Concat: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Constant: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  ConstantOfShape: {constant: [input], except: [{absent: [value], outcome: wrong, note: float32 against float64}]}
  Conv:
  ConvInteger:
  ConvTranspose: {except: [{unless: {bounds: {output_shape: {min: 4}}}, outcome: wrong, note: off by 7.2}]}
  Cos:
  Cosh:
  CumSum: {constant: [axis], dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  DepthToSpace: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  DequantizeLinear:
    dtypes: {x: [uint8, int8, int32], x_scale: [float]}
    bounds: {block_size: {max: 0}}
    constant: [x_scale, x_zero_point]
    except: [{unless: {same_dtype: [x_scale, y]}, outcome: wrong, note: float16 against float32}]
  Div: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Dropout: {dtypes: {data: [float, float16, double]}, except: [{unless: {bounds: {training_mode: {max: 0}}}}]}
  DynamicQuantizeLinear:
  Einsum:
    dtypes: [float, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]
    except:
      - {dtypes: [uint16, int16, int64, uint32, uint64], outcome: crash, note: Aborted}
      - {choices: {equation: [ij->]}, outcome: wrong, note: 'the shape [] against [3, 4]'}
  Elu:
  Equal: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Erf: {dtypes: [float, float16], except: [{values: small, outcome: wrong, note: off by 1.2e-06}]}
  Exp: {dtypes: [float, float16, double]}
  Expand:
    constant: [shape]
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
  EyeLike: {dtypes: {output: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}}
  Flatten: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Floor: {dtypes: [float, float16, double]}
  GRU:
    dtypes: [float]
    constant: [sequence_lens]
    except:
      - {unless: {bounds: {sequence_lens: {min: 4}}}}
      - {choices: {direction: [reverse]}, outcome: wrong, note: off by 1.5}
      - {present: [clip], outcome: wrong, note: off by 0.65}
      - {choices: {activations: [Sigmoid]}, outcome: wrong, note: off by 4}
  Gather: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  GatherElements: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  GatherND:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{unless: {bounds: {indices: {min: -1}}}, outcome: crash, note: Aborted for negative values}]
  Gelu: {dtypes: [float, float16]}
  Gemm:
    except: [{dtypes: [int32, int64, float16, double, uint32, uint64, bfloat16], choices: {beta: [0.5, 1.0, 3.0]}}]
  GlobalAveragePool:
  GlobalLpPool: {except: [{outcome: wrong, note: off by 1.4}]}
  GlobalMaxPool:
  Greater: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  GreaterOrEqual: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  GridSample: {except: [{dtypes: {X: [double]}, outcome: wrong, note: only as exact as float32}]}
  GroupNormalization: {dtypes: [float, float16, double]}
  HammingWindow:
    - opsets: [null, 28]
      choices: {output_datatype: [float, float16, double]}
      constant: [size]
      except: [{choices: {output_datatype: [double]}, outcome: wrong, note: off by 6.9e-08}]
    - opsets: [29, null]
      choices: {output_datatype: [float, float16, double]}
      constant: [size]
      except:
        - {outcome: wrong, note: off by 0.007}
        - {choices: {output_datatype: [double]}, outcome: wrong, note: off by 6.9e-08}
  HannWindow:
    choices: {output_datatype: [float, float16, double]}
    constant: [size]
    except: [{choices: {output_datatype: [double]}, outcome: wrong, note: only as exact as float32}]
  HardSigmoid:
  HardSwish: {dtypes: [float, float16]}
  Hardmax: {dtypes: [float, float16, double]}
  Identity:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{values: containers}]
  If: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  InstanceNormalization: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  IsInf: {dtypes: [float]}
  IsNaN: {dtypes: [float, float16]}
  LRN: {dtypes: [float, float16, double], except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  LSTM:
    constant: [sequence_lens]
    dtypes: [float]
    except:
      - {present: [Y_c, B]}
      - {unless: {bounds: {sequence_lens: {min: 4}}}}
      - {choices: {direction: [reverse]}, outcome: wrong, note: off by 0.7}
      - {present: [clip], outcome: wrong, note: off by 0.7}
      - {choices: {input_forget: [1]}, outcome: wrong, note: off by 0.7}
      - {choices: {activations: [Sigmoid]}, outcome: wrong, note: off by 0.7}
  LayerNormalization: {dtypes: {X: [float, float16, double]}}
  LeakyRelu: {dtypes: [float, float16]}
  Less: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  LessOrEqual: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Log: {dtypes: [float, float16, double]}
  LogSoftmax:
    dtypes: [float, float16, double]
    except: [{values: large, outcome: wrong, note: NaN or infinity in other places}]
  LpNormalization:
  MatMul:
    dtypes: [float, int32, int64, float16, double, uint32, uint64]
    except: [{ranks: [1]}, {dtypes: [int64, uint32, uint64], outcome: crash, note: Aborted}]
  MatMulInteger: {except: [{ranks: {B: [1]}}, {ranks: [1], outcome: wrong, note: 'the shape [5] against [1, 5]'}]}
  Max: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  MaxPool:
  Mean: {dtypes: [float, float16, double], except: [{ranks: [5]}]}
  MeanVarianceNormalization:
    dtypes: [float, float16, double]
    except:
      - {unless: {choices: {epsilon: [1.0e-09]}}, outcome: wrong, note: off by 0.88}
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
  MelWeightMatrix:
    choices: {output_datatype: [float, float16, double]}
    constant: [num_mel_bins, upper_edge_hertz, dft_length, sample_rate, lower_edge_hertz]
    dtypes: {lower_edge_hertz: [float, float16, double]}
  Min: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Mish:
  Mod:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]
    except: [{ranks: [5], outcome: wrong, note: off by 3}]
  Mul: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Multinomial: {dtypes: [float], note: not tested with double, except: [{constant: [input], absent: [seed]}]}
  Neg: {dtypes: [float, int8, int16, int32, int64, float16, double]}
  NonMaxSuppression:
    except:
      - {ranks: {max_output_boxes_per_class: [0]}}
      - {values: empty, outcome: wrong, note: 'the shape [0, 3] against [4, 3]'}
  NonZero: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Not:
  OneHot:
    constant: [depth, values]
    except: [{dtypes: {indices: [float], depth: [float]}, ranks: [2], outcome: crash, note: Aborted}]
  Or:
  PRelu: {dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  Pad:
    choices: {mode: [constant, edge, reflect]}
    constant: [pads, constant_value, axes]
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]
    bounds: {pads: {min: 0}}
    except:
      - {unless: {bounds: {pads: {min: 0}}}, outcome: crash, note: Aborted}
      - {present: [constant_value], choices: {mode: [edge, reflect]}, outcome: wrong, note: off by 3.6}
  Pow: {except: [{dtypes: {Y: [double, bfloat16], X: [float, bfloat16]}}]}
  QLinearConv:
  QLinearMatMul: {except: [{ranks: {y: [0, 1]}}]}
  QuantizeLinear:
    - opsets: [null, 18]
      bounds: {block_size: {max: 0}}
      dtypes: {y_zero_point: [uint8, int8], y_scale: [float]}
      constant: [y_scale, y_zero_point]
    - opsets: [19, null]
      bounds: {block_size: {max: 0}}
      dtypes: {y_zero_point: [uint8, int8], y_scale: [float], x: [float, bfloat16]}
      constant: [y_scale, y_zero_point]
  RMSNormalization: {except: [{dtypes: {scale: [float16, double, bfloat16], X: [float, bfloat16]}}]}
  RNN:
    dtypes: [float]
    constant: [sequence_lens]
    except:
      - {unless: {bounds: {sequence_lens: {min: 4}}}}
      - {choices: {layout: [1], activations: [Elu]}}
      - {choices: {activations: [Affine, Elu, HardSigmoid, LeakyRelu, Relu, ScaledTanh, Sigmoid, Softplus, Softsign, ThresholdedRelu]}, outcome: wrong, note: off by 1.1}
      - {choices: {direction: [reverse]}, outcome: wrong, note: off by 1.9}
      - {present: [clip], outcome: wrong, note: off by 1.1}
  RandomNormal: {choices: {dtype: [float, double]}}
  RandomUniform: {choices: {dtype: [float, double]}}
  Range: {except: [{outcome: refused}]}
  Reciprocal: {dtypes: [float, float16, double]}
  ReduceL1: {dtypes: [float, int32, int64, float16, double], constant: [axes]}
  ReduceL2: {dtypes: [float, int32, float16, double], constant: [axes]}
  ReduceLogSum: {dtypes: [float, int32, float16, double], constant: [axes], note: not tested with uint32 or uint64}
  ReduceLogSumExp:
    dtypes: [float, int32, float16, double]
    constant: [axes]
    except:
      - {dtypes: [int32], outcome: wrong, note: off by 1}
      - {values: large, outcome: wrong, note: NaN or infinity in other places}
      - {values: offset, outcome: wrong, note: NaN or infinity in other places}
  ReduceMax: {dtypes: [float, uint8, int8, int32, int64, float16, double], constant: [axes]}
  ReduceMean: {dtypes: [float, int32, int64, float16, double], constant: [axes]}
  ReduceMin: {dtypes: [float, uint8, int8, int32, int64, float16, double], constant: [axes]}
  ReduceProd: {dtypes: [float, int32, int64, float16, double], constant: [axes]}
  ReduceSum: {dtypes: [float, int32, int64, float16, double], constant: [axes]}
  ReduceSumSquare: {dtypes: [float, int32, float16, double], constant: [axes]}
  Relu: {dtypes: [float, int8, int16, int32, int64, float16, double]}
  Reshape:
    constant: [shape]
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
  Resize:
    - opsets: [null, 10]
      dtypes: {X: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
      constant: [scales, sizes]
      note: not tested with bool
      except:
        - {choices: {coordinate_transformation_mode: [align_corners]}, outcome: wrong, note: off by 2.4}
        - {outcome: wrong, note: off by 2}
        - {present: [roi], outcome: wrong, note: off by 1.1}
        - {dtypes: {X: [int32, int64]}, values: empty, outcome: wrong, note: off by 2}
        - {unless: {same_dtype: [X, scales]}, values: large, outcome: wrong, note: off by 2}
    - opsets: [11, null]
      dtypes: {X: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
      constant: [scales, sizes]
      note: not tested with bool
      except:
        - {choices: {coordinate_transformation_mode: [align_corners]}, outcome: wrong, note: off by 2.4}
        - {present: [roi], outcome: wrong, note: off by 1.1}
        - {dtypes: {X: [int32, int64]}, values: empty, outcome: wrong, note: off by 2}
        - {unless: {same_dtype: [X, scales]}, values: large, outcome: wrong, note: off by 2}
  RotaryEmbedding: {dtypes: [float, float16]}
  Round: {dtypes: [float, float16]}
  Scan: {opsets: [9, null], dtypes: {initial_state_and_scan_inputs: [float]}}
  Scatter:
  ScatterElements:
    choices: {reduction: [add, max, min, mul, none]}
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
  ScatterND:
    choices: {reduction: [add, max, min, mul, none]}
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{unless: {bounds: {indices: {min: -1}}}}]
  Selu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Shape: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Shrink: {note: not tested with double, except: [{dtypes: [uint32], values: offset, outcome: wrong, note: off by 1}]}
  Sigmoid: {dtypes: [float, float16]}
  Sign: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  SimplifiedLayerNormalization: {except: [{dtypes: {X: [double]}, outcome: wrong, note: only as exact as float32}]}
  Sin:
  Sinh:
  Size: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Slice:
    bounds: {starts: {min: -2}}
    constant: [axes, starts, steps]
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except:
      - {dtypes: [float], unless: {constant: [ends]}}
      - {dtypes: [uint32], values: large, outcome: wrong, note: off by 8}
  Softmax: {dtypes: [float, float16, double]}
  Softplus:
    except:
      - {values: large, outcome: wrong, note: NaN or infinity in other places}
      - {values: offset, outcome: wrong, note: NaN or infinity in other places}
  Softsign:
  SpaceToDepth:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{choices: {mode: [CRD]}, outcome: wrong, note: off by 2.4}]
  Split:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    constant: [split]
  Sqrt: {dtypes: [float, float16, double]}
  Squeeze:
    - opsets: [null, 12]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
      constant: [axes]
      present: [axes]
    - opsets: [13, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
      constant: [axes]
  Sub: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Sum: {dtypes: [float, float16, double]}
  Swish: {dtypes: [float, float16], except: [{unless: {choices: {alpha: [1.0]}}, outcome: wrong, note: off by 0.42}]}
  Tan:
  Tanh: {dtypes: [float, float16, double]}
  ThresholdedRelu:
  Tile:
    constant: [repeats]
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
  TopK: {opsets: [10, null]}
  Transpose: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Trilu: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Unsqueeze:
    constant: [axes]
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
  Where: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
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
