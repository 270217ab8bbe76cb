# Measured by `opforge conformance` with 12,892 cases, on onnx 1.24.0. 155 more had no certain result, and were set
# aside. An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others
# briefly.
format: 1
runtime: opencv
version: 5.1.0
evidence: measured
opsets: {ai.onnx: [7, 29], ai.onnx.ml: [1, 5]}
ir_version: 14
local_functions: false
dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
operators:
  Abs: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Acos: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Acosh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Add: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  AffineGrid:
    dtypes: [float, float16, double]
    except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]
  And:
  ArgMax: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  ArgMin: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Asin: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Asinh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Atan: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Atanh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  AveragePool: {dtypes: [float, float16]}
  BatchNormalization:
    choices: {training_mode: [0], spatial: [1]}
    dtypes: {X: [float, float16], scale: [float, float16, bfloat16], input_mean: [float, float16]}
    note: not tested with opset 9
  BitCast: {dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, bool, double, uint32, uint64]}}
  BitShift:
    choices: {direction: [LEFT]}
    except:
      - {ranks: [5]}
      - {ranks: {Y: [4]}, dtypes: [uint8]}
      - {ranks: {Y: [1]}}
      - {ranks: [0], outcome: wrong, note: off by 1.1e+02}
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {note: not tested with double}
  Cast:
    dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
    choices:
      to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
    except: [{choices: {round_mode: [down, nearest]}, values: large, outcome: wrong, note: off by 2e+03}]
  CastLike:
    dtypes:
      input: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double]
      target_type: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
  CausalConvWithState:
    dtypes: [float, float16]
    except:
      - {present: [activation], choices: {activation: [none]}}
      - {unless: {bounds: {dilation: {max: 1}}}, outcome: wrong, note: 'the shape [2, 3, 4] against [2, 3, 2]'}
  Ceil: {dtypes: [float, float16, double]}
  Celu:
  CenterCropPad: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Clip: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32]}
  Compress:
  Concat: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Constant: {except: [{values: large, outcome: wrong, note: off by 1.1e+12}]}
  ConstantOfShape:
  Conv: {dtypes: [float, float16], except: [{constant: [X]}]}
  ConvInteger: {except: [{constant: [x]}]}
  ConvTranspose: {dtypes: [float, float16], except: [{constant: [X], present: [B]}]}
  Cos: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Cosh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  CumProd: {dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  CumSum: {dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  DepthToSpace: {dtypes: [float, uint8, int8, int64, float16, double]}
  DequantizeLinear: {dtypes: {x: [uint8, int8, uint16, int16, int32]}}
  Det:
  Div: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Dropout: {dtypes: {data: [float, float16, double]}}
  DynamicQuantizeLinear:
  Einsum:
    dtypes: [float, float16, double]
    except:
      - {choices: {equation: ['ij,jk']}}
      - {choices: {equation: [ij->]}, outcome: crash, note: Segmentation fault}
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
  Elu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Equal: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Erf:
    dtypes: [float, float16, double]
    except:
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
      - {values: small, outcome: wrong, note: off by 3.3e-07}
  Exp: {dtypes: [float, float16, double]}
  Expand: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  EyeLike: {dtypes: {output: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double]}}
  Flatten: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Floor: {dtypes: [float, float16, double]}
  GRU:
    choices:
      layout: [0]
      activations: [Affine, Elu, HardSigmoid, LeakyRelu, Relu, ScaledTanh, Softplus, Softsign, Tanh, ThresholdedRelu]
  Gather: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  GatherElements:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{ranks: [3], unless: {bounds: {indices: {max: 0}}}}]
  GatherND:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{unless: {bounds: {indices: {min: -1}}}, outcome: wrong, note: off by 3.1 for negative values}]
  Gelu: {dtypes: [float, float16, double], except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Gemm: {dtypes: [float, float16, double]}
  GlobalAveragePool: {dtypes: [float, float16]}
  GlobalMaxPool: {dtypes: [float, float16]}
  Greater: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  GreaterOrEqual: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  GridSample: {dtypes: {X: [float, float16]}}
  GroupNormalization: {dtypes: [float, float16, double]}
  HammingWindow:
    - {opsets: [null, 28], except: [{choices: {output_datatype: [double]}, outcome: wrong, note: off by 6.9e-08}]}
    - opsets: [29, null]
      except:
        - {choices: {output_datatype: [double]}, outcome: wrong, note: off by 6.9e-08}
        - {outcome: wrong, note: off by 0.007}
  HannWindow: {except: [{choices: {output_datatype: [double]}, outcome: wrong, note: only as exact as float32}]}
  HardSigmoid: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  HardSwish: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Hardmax:
    - opsets: [null, 12]
      dtypes: [float, float16, double]
      except: [{ranks: [3, 4, 5, 6], unless: {bounds: {axis: {min: 3}}}, outcome: wrong, note: off by 1}]
    - {opsets: [13, null], dtypes: [float, float16, double]}
  Identity:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{values: containers}]
  If:
  ImageDecoder:
  InstanceNormalization: {except: [{values: offset, outcome: wrong, note: off by 0.00086}]}
  IsInf:
    except: [{choices: {detect_positive: [0], detect_negative: [0]}}, {ranks: [0], outcome: wrong, note: off by 1}]
  IsNaN: {dtypes: [float, float16, double], except: [{ranks: [0], outcome: wrong, note: off by 1}]}
  LRN:
    ranks: [4]
    dtypes: [float, float16, double]
    except: [{choices: {size: [2]}}, {dtypes: [double], outcome: wrong, note: off by 1.5}]
  LSTM:
    choices: {activations: [Sigmoid, Tanh]}
    except:
      - {present: [Y_c], absent: [Y_h]}
      - {unless: {bounds: {sequence_lens: {min: 4}}}, outcome: wrong, note: off by 0.71}
      - {choices: {input_forget: [1]}, outcome: wrong, note: off by 0.16}
      - {present: [clip], outcome: wrong, note: off by 0.61}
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
  Less: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  LessOrEqual: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Log: {dtypes: [float, float16, double], except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  LogSoftmax:
    dtypes: [float, float16]
    except: [{values: large, outcome: wrong, note: NaN or infinity in other places}]
  LpNormalization: {except: [{dtypes: [double], outcome: wrong, note: NaN or infinity in other places}]}
  LpPool: {dtypes: [float, float16], except: [{constant: [X]}]}
  MatMul: {dtypes: [float, int32, int64, float16, double, uint32, uint64]}
  MatMulInteger:
  Max: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  MaxPool:
    except:
      - {constant: [X], choices: {auto_pad: [NOTSET]}}
      - {ranks: {Indices: [3]}}
      - {present: [Indices], choices: {auto_pad: [SAME_LOWER]}, outcome: wrong, note: off by 14}
  Mean: {dtypes: [float, float16, double]}
  Min: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Mish: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Mod: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Mul: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Neg: {dtypes: [float, int32, int64, float16, double]}
  NegativeLogLikelihoodLoss: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  NonMaxSuppression: {except: [{values: empty, outcome: wrong, note: 'the shape [0, 3] against [4, 3]'}]}
  NonZero: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Not:
  OneHot:
    dtypes:
      depth: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32]
      values: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint64]
  Or:
  PRelu: {except: [{dtypes: [int32, int64, float16, double, uint32, uint64, bfloat16], ranks: [4, 5]}]}
  Pad:
    ranks: [1, 2, 3, 4, 5]
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{dtypes: [uint64], choices: {mode: [edge]}}]
  Pow: {dtypes: {Y: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}}
  QLinearConv: {except: [{constant: [x]}]}
  QLinearMatMul:
  QuantizeLinear:
    dtypes:
      x: [float, float16, bfloat16]
      y_scale: [float, float16, bfloat16]
      y_zero_point: [uint8, int8, uint16, int16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4]
    except:
      - {choices: {axis: [1]}, unless: {bounds: {block_size: {max: 0}}}, outcome: wrong, note: off by 2.6e+02}
      - {dtypes: {y_scale: [float16]}, outcome: wrong, note: off by 1}
      - {dtypes: {y_zero_point: [uint4, int4]}, outcome: wrong, note: off by 15}
      - {unless: {bounds: {axis: {min: -2}}}, values: large, outcome: wrong, note: off by 15}
  RMSNormalization:
    dtypes: {X: [float, float16, double]}
    except:
      - {dtypes: {scale: [double], X: [float]}}
      - {choices: {axis: [0, 1]}, ranks: {scale: [1]}}
      - {ranks: {scale: [1]}, unless: {bounds: {axis: {min: -1}}}}
  RNN: {choices: {activations: [Relu, Sigmoid, Tanh]}, dtypes: [float, float16]}
  RandomNormalLike:
  Range:
  Reciprocal: {dtypes: [float, float16, double]}
  ReduceL1:
    dtypes: [float, int32, int64, float16, double]
    except: [{ranks: [0], choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: off by 3.5}]
  ReduceL2:
    dtypes: [float, int32, int64, float16, double]
    except: [{dtypes: [int32, int64], outcome: wrong, note: off by 1}]
  ReduceLogSum:
    note: not tested with uint32 or uint64
    except:
      - {dtypes: [bfloat16], unless: {constant: [data]}}
      - {dtypes: [int32, int64], outcome: wrong, note: off by 1}
      - {choices: {noop_with_empty_axes: [1]}, absent: [axes], outcome: wrong, note: off by 1.1}
  ReduceLogSumExp:
    dtypes: [float, int32, int64, float16, double]
    except: [{dtypes: [int32, int64], outcome: wrong, note: off by 1}]
  ReduceMax: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  ReduceMean:
    dtypes: [float, int32, int64, float16, double]
    except: [{dtypes: [int32, int64], present: [axes], outcome: wrong, note: off by 1}]
  ReduceMin: {dtypes: [float, uint8, int8, int32, int64, float16, double]}
  ReduceProd: {dtypes: [float, int32, int64, float16, double]}
  ReduceSum: {dtypes: [float, int32, int64, float16, double]}
  ReduceSumSquare:
    dtypes: [float, int32, int64, float16, double]
    except: [{ranks: [0], choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: off by 0.26}]
  Relu: {dtypes: [float, float16, double]}
  Reshape:
    - opsets: [null, 13]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    - opsets: [14, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
      except: [{values: empty}]
  Resize:
    - opsets: [null, 10]
      present: [mode]
      choices:
        coordinate_transformation_mode: [align_corners, asymmetric, half_pixel, half_pixel_symmetric, pytorch_half_pixel, tf_half_pixel_for_nn]
      absent: [axes]
      note: not tested with bool
      except: [{outcome: wrong, note: off by 1.4}]
    - opsets: [11, null]
      present: [mode]
      choices:
        coordinate_transformation_mode: [align_corners, asymmetric, half_pixel, half_pixel_symmetric, pytorch_half_pixel, tf_half_pixel_for_nn]
      absent: [axes]
      note: not tested with bool
  RoiAlign: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  RotaryEmbedding: {present: [position_ids], dtypes: [float, float16], except: [{constant: [position_ids]}]}
  Round:
  Scan:
    opsets: [9, null]
    dtypes:
      initial_state_and_scan_inputs: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
  Scatter:
  ScatterElements:
    bounds: {axis: {min: 0}}
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    choices: {reduction: [add, max, min, mul, none]}
  ScatterND:
    choices: {reduction: [add, max, min, mul, none]}
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
  Selu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Shape: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Shrink: {dtypes: [float, float16], note: not tested with double}
  Sigmoid:
    dtypes: [float, float16, double]
    except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]
  Sign: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  SimplifiedLayerNormalization: {absent: [inv_std_var]}
  Sin: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Sinh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Size: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Slice: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Softmax: {dtypes: [float, float16]}
  SoftmaxCrossEntropyLoss:
    dtypes: [float, float16, double]
    except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]
  Softplus:
    except:
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
      - {values: large, outcome: wrong, note: NaN or infinity in other places}
      - {values: offset, outcome: wrong, note: NaN or infinity in other places}
  Softsign: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  SpaceToDepth: {dtypes: [float, uint8, int8, int64, float16, double]}
  Split:
    except:
      - {absent: [axis], ranks: [2, 3, 4, 5, 6], present: [split]}
      - {absent: [axis], ranks: [4, 5], outcome: wrong, note: 'the shape [3, 3, 4, 5] against [5, 2, 4, 5]'}
  Sqrt: {dtypes: [float, float16, double]}
  Squeeze: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Sub: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Sum: {dtypes: [float, float16, double]}
  Swish:
    dtypes: [float, float16, double]
    except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]
  Tan: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Tanh: {dtypes: [float, float16, double], except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  ThresholdedRelu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Tile: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  TopK:
  Transpose: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Trilu:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
    except: [{ranks: [5], outcome: wrong, note: off by 2}]
  Unsqueeze: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]}
  Upsample: {present: [mode], choices: {mode: [nearest]}, bounds: {scales: {max: 2.0}}}
  Where: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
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
