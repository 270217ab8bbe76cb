# Measured by `opforge conformance` with 42,256 cases, on onnx 1.24.0. 505 more had no certain result, and were set
# aside. An operator that is not listed ran in no case.
format: 1
runtime: openvino
version: 2026.5.1
evidence: measured
note: 'It takes double, but computes it only as exactly as float'
opsets: {ai.onnx: [7, 29], ai.onnx.ml: [1, 5]}
ir_version: 14
local_functions: false
dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
operators:
  Abs: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  Acos:
  Acosh:
  Add: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  AffineGrid: {dtypes: [float]}
  And:
  ArgMax: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 1}]}
  ArgMin: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 1}]}
  Asin:
  Asinh:
  Atan:
  Atanh:
  Attention:
    - opsets: [null, 24]
      same_dtype: [Q, V]
      except: [{choices: {is_causal: [1]}, present: [past_key], outcome: wrong, note: off by 2.6}]
    - opsets: [25, null]
      same_dtype: [Q, V]
      except:
        - {unless: {bounds: {left_window_size: {max: -1}}}, outcome: wrong, note: off by 2}
        - {unless: {bounds: {right_window_size: {max: -1}}}, outcome: wrong, note: off by 1.4}
        - {choices: {is_causal: [1]}, present: [past_key], outcome: wrong, note: off by 2.6}
        - {unless: {static: true}, outcome: wrong, note: 'the shape [2, 4, 3, 4] against [2, 2, 0, 0]'}
  AveragePool:
  BatchNormalization:
    same_dtype: [X, input_mean]
    ranks: {scale: [1]}
    note: not tested with opset 9
    except: [{unless: {same_dtype: [X, scale]}}]
  BitShift:
    except:
      - {choices: {direction: [LEFT]}, dtypes: [uint8, int8], outcome: wrong, note: off by 2.6e+02}
      - {ranks: [0], outcome: wrong, note: 'the shape [] against [1]'}
      - {unless: {static: true}, outcome: wrong, note: off by 1}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 4.3e+18}
  BitwiseAnd: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  BitwiseNot: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.5e+16}]}
  BitwiseOr: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  BitwiseXor: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  BlackmanWindow:
  Cast:
  CastLike:
    dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64, float8e5m2]}
    except: [{dtypes: {input: [float8e5m2]}, unless: {constant: [input]}}]
  Ceil:
  Celu: {dtypes: [float]}
  CenterCropPad: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 7.2e+16}]}
  Clip: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 2}]}
  Col2Im:
    ranks: {output: [4]}
    except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 9.6e+16}]
  Compress: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  Concat: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  Constant:
    - opsets: [null, 12]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64]
      absent: [value_float, value_floats]
      except: [{dtypes: [string], ranks: [0, 1]}, {dtypes: [int64], ranks: [0, 1]}]
    - opsets: [13, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64]
      except: [{dtypes: [string], ranks: [0, 1]}, {values: large, outcome: wrong, note: off by 1.1e+12}]
  ConstantOfShape:
  Conv:
  ConvInteger: {except: [{absent: [x_zero_point], present: [w_zero_point]}]}
  ConvTranspose:
    except:
      - {choices: {auto_pad: [SAME_LOWER, SAME_UPPER]}, unless: {static: true}, outcome: wrong, note: 'the shape [1, 2, 4] against [1, 2, 5]'}
      - {choices: {group: [2]}, unless: {bounds: {output_shape: {min: 4}}}, outcome: wrong, note: off by 9.7}
  Cos:
  Cosh:
  CumSum: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 9.3e+16}]}
  DFT:
    - opsets: [null, 19]
      except:
        - {choices: {onesided: [1]}, outcome: wrong, note: 'the shape [2, 6, 2] against [0, 6, 1, 2]'}
        - {unless: {bounds: {axis: {min: 1}}}, outcome: wrong, note: off by 2.9}
    - opsets: [20, null]
      except:
        - {choices: {onesided: [1]}, outcome: wrong, note: 'the shape [2, 6, 2] against [0, 6, 1, 2]'}
        - {ranks: [4, 5], outcome: wrong, note: off by 6.4}
  DeformConv:
  DepthToSpace: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  DequantizeLinear:
    - {opsets: [null, 22], bounds: {block_size: {max: 0}}}
    - {opsets: [23, null], dtypes: {x_scale: [float, float16, bfloat16]}, bounds: {block_size: {max: 0}}}
  Div: {except: [{dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 3}]}
  Dropout:
    dtypes: {ratio: [float, float16, bfloat16, float8e4m3fn, float8e5m2]}
    constant: [training_mode]
    except: [{unless: {bounds: {training_mode: {max: 0}}}}]
  DynamicQuantizeLinear:
  Einsum:
    except:
      - {choices: {equation: [ii]}}
      - {dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 1.8e+19}
  Elu:
  Equal:
  Erf:
    except:
      - {dtypes: [uint8, int8, uint16, int16, int32, int64, uint32, uint64], outcome: wrong, note: off by 1}
      - {values: small, outcome: wrong, note: off by 3.3e-07}
  Exp:
  Expand:
    except:
      - {ranks: [0], outcome: wrong, note: 'the shape [] against [1]'}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.5e+16}
  EyeLike:
  Flatten: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  Floor:
  GRU: {choices: {activations: [Relu, Sigmoid, Tanh]}}
  Gather: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  GatherElements:
    except:
      - {ranks: [3], dtypes: {indices: [int64]}, unless: {same_shape: [data, indices]}}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.2e+16}
  GatherND: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 2.9e+16}]}
  Gelu:
  Gemm: {except: [{dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 69}]}
  GlobalAveragePool:
  GlobalLpPool: {static: true}
  GlobalMaxPool:
  Greater: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 1}]}
  GreaterOrEqual: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 1}]}
  GridSample: {ranks: [4]}
  GroupNormalization:
  HammingWindow: [{opsets: [null, 28]}, {opsets: [29, null], except: [{outcome: wrong, note: off by 0.007}]}]
  HannWindow:
  HardSigmoid:
  HardSwish:
  Hardmax:
  Identity: {except: [{values: containers}, {dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  If: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64]}
  InstanceNormalization:
  IsInf:
  IsNaN:
  LRN:
    except:
      - {choices: {size: [2]}, outcome: wrong, note: off by 1.2}
      - {unless: {choices: {bias: [1.0]}}, outcome: wrong, note: off by 3.8e+03}
  LSTM:
    choices: {activations: [Relu, Sigmoid, Tanh]}
    except:
      - {constant: [initial_c], unless: {static: true}}
      - {choices: {input_forget: [1]}, outcome: wrong, note: off by 0.095}
      - {present: [P], outcome: wrong, note: off by 0.16}
      - {unless: {static: true}, outcome: wrong, note: off by 0.75}
  LayerNormalization:
    except:
      - {ranks: {Scale: [1]}, unless: {bounds: {axis: {min: -1}}}}
      - {choices: {axis: [0, 1]}, ranks: {Scale: [1], X: [3, 5]}}
  LeakyRelu:
  Less: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 1}]}
  LessOrEqual: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 1}]}
  Log:
  LogSoftmax:
  Loop: {except: [{dtypes: {v_initial: [int64, uint64]}, values: large, outcome: wrong, note: off by 3.3e+16}]}
  LpNormalization:
    except: [{ranks: [3], outcome: wrong, note: off by 0.00026}, {values: small, outcome: wrong, note: off by 0.47}]
  LpPool:
    except: [{choices: {ceil_mode: [1]}, unless: {bounds: {strides: {max: 1}}}, outcome: wrong, note: off by 1.9}]
  MatMul: {except: [{dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 24}]}
  MatMulInteger: {except: [{absent: [a_zero_point], present: [b_zero_point]}]}
  Max:
    - {opsets: [null, 7], same_shape: [data_0]}
    - {opsets: [8, null], except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.5e+16}]}
  MaxPool:
    except:
      - {choices: {ceil_mode: [1]}, unless: {bounds: {kernel_shape: {max: 3}}}, outcome: wrong, note: 'the shape [1, 2, 2, 4] against [1, 2, 3, 4]'}
      - {choices: {storage_order: [1]}, present: [Indices], outcome: wrong, note: 'the shape [1, 2, 4, 6] against [1, 2, 6, 4]'}
  MaxRoiPool: {static: true}
  MaxUnpool:
  Mean:
  MeanVarianceNormalization: {except: [{unless: {choices: {epsilon: [1.0e-09]}}, outcome: wrong, note: off by 0.88}]}
  Min:
    - {opsets: [null, 7], same_shape: [data_0]}
    - {opsets: [8, null], except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  Mish:
  Mod: {except: [{choices: {fmod: [0]}, dtypes: [float]}]}
  Mul: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 1.8e+17}]}
  Multinomial:
  Neg: {except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  NegativeLogLikelihoodLoss:
  NonMaxSuppression: {static: true, except: [{constant: [scores, boxes]}]}
  NonZero:
  Not:
  OneHot:
    dtypes: {values: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64]}
    except: [{dtypes: {values: [string]}, outcome: crash, note: Aborted}]
  Or:
  PRelu: {except: [{dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 4}]}
  Pad:
    choices: {mode: [constant, edge, reflect]}
    except:
      - {unless: {constant: [constant_value]}, outcome: wrong, note: off by 1}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}
  Pow:
  QLinearConv:
    except:
      - {ranks: {w_scale: [1]}, unless: {bounds: {group: {max: 2}}}}
      - {constant: [x], choices: {auto_pad: [NOTSET]}, unless: {bounds: {kernel_shape: {min: 3}}}}
      - {choices: {group: [2]}, ranks: {w_scale: [1]}}
      - {ranks: {w_scale: [1]}, outcome: wrong, note: off by 22}
  QLinearMatMul:
    dtypes: {a_scale: [float, float16, bfloat16], b: [uint8, int8, float8e4m3fn, float8e5m2]}
    ranks: {b_scale: [0]}
    except: [{ranks: {y: [0, 1]}}]
  QuantizeLinear:
    dtypes: {x: [float, int32, float16, bfloat16], y_scale: [float, int32, float16, bfloat16, float8e8m0]}
    except: [{outcome: wrong, note: off by 1}]
  RMSNormalization: {same_dtype: [X, scale]}
  RNN:
    choices: {activations: [Relu, Sigmoid, Tanh]}
    except: [{unless: {static: true}, outcome: wrong, note: off by 1}]
  RandomNormal:
  RandomNormalLike: {except: [{ranks: [0], outcome: wrong, note: 'the shape [] against [1]'}]}
  RandomUniform: {choices: {dtype: [float]}}
  RandomUniformLike: {dtypes: {output: [float]}}
  Range:
  Reciprocal:
  ReduceL1: {except: [{choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: off by 3.5}]}
  ReduceL2: {except: [{choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: off by 4.5}]}
  ReduceLogSum:
    note: not tested with uint32 or uint64
    except:
      - {absent: [axes], choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: off by 1.1}
      - {dtypes: [int32, int64], outcome: wrong, note: off by 1}
  ReduceLogSumExp: {except: [{dtypes: [int32, int64, uint32, uint64], outcome: wrong, note: off by 1}]}
  ReduceMax:
    - opsets: [null, 12]
      dtypes: [float, int32, int64, float16, uint32, uint64]
      except: [{dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 2}]
    - opsets: [13, null]
      except: [{dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 2}]
  ReduceMean:
  ReduceMin:
    - opsets: [null, 12]
      dtypes: [float, int32, int64, float16, uint32, uint64]
      except: [{dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 2}]
    - opsets: [13, null]
      except: [{dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 2}]
  ReduceProd: {except: [{choices: {keepdims: [0]}, ranks: {reduced: [4]}, unless: {constant: [axes]}}]}
  ReduceSum: {except: [{dtypes: [int32, uint32, uint64], values: large, outcome: wrong, note: off by 34}]}
  ReduceSumSquare:
  Relu: {except: [{dtypes: [int32, int64], values: large, outcome: wrong, note: off by 2}]}
  Reshape:
    except:
      - {constant: [data], values: empty}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}
  Resize:
    dtypes: {X: [float, uint8, int8, int32, int64, float16]}
    choices:
      coordinate_transformation_mode: [align_corners, asymmetric, half_pixel, pytorch_half_pixel, tf_half_pixel_for_nn]
    note: not tested with bool
    except:
      - {constant: [X], choices: {mode: [linear]}, present: [axes]}
      - {choices: {exclude_outside: [1]}, outcome: wrong, note: off by 0.35}
      - {choices: {keep_aspect_ratio_policy: [not_larger, not_smaller]}, outcome: wrong, note: 'the shape [1, 2, 3, 4] against [1, 2, 2, 4]'}
      - {choices: {antialias: [1]}, outcome: wrong, note: off by 0.53}
      - {unless: {same_dtype: [X, scales]}, values: large, outcome: wrong, note: off by 2}
  ReverseSequence: {except: [{dtypes: [int32, int64, uint32, uint64], values: large, outcome: wrong, note: off by 4}]}
  RoiAlign:
    except:
      - {dtypes: [float], unless: {static: true}}
      - {choices: {mode: [max]}, outcome: wrong, note: off by 0.51}
      - {unless: {bounds: {sampling_ratio: {min: 1}}}, outcome: wrong, note: off by 0.34}
  RotaryEmbedding:
  Round:
  STFT:
  Scan:
    - opsets: [null, 8]
      absent: [sequence_lens]
      except:
        - {ranks: [1]}
        - {dtypes: {initial_state_and_scan_inputs: [int64, uint64]}, values: large, outcome: wrong, note: off by 3.4e+16}
    - opsets: [9, null]
      except:
        - {dtypes: {initial_state_and_scan_inputs: [int64, uint64]}, values: large, outcome: wrong, note: off by 3.4e+16}
  Scatter: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.4e+16}]}
  ScatterElements:
    choices: {reduction: [add, max, min, mul, none]}
    except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.4e+16}]
  ScatterND:
    choices: {reduction: [add, max, min, mul, none]}
    except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.5e+16}]
  Selu:
  Shape:
  Shrink: {except: [{dtypes: [int32, uint32], outcome: wrong, note: off by 1}]}
  Sigmoid:
  Sign: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 2}]}
  SimplifiedLayerNormalization:
    bounds: {axis: {max: -1}}
    except: [{unless: {bounds: {epsilon: {min: 0.01}}}, outcome: wrong, note: off by 0.48}]
  Sin:
  Sinh:
  Size:
  Slice:
    except:
      - {constant: [ends], unless: {constant: [axes]}, outcome: crash, note: Segmentation fault}
      - {unless: {constant: [ends]}, values: large, outcome: wrong, note: 'the shape [2] against [1]'}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.5e+16}
  Softmax:
  SoftmaxCrossEntropyLoss:
  Softplus:
  Softsign:
  SpaceToDepth:
    except:
      - {choices: {mode: [CRD]}, outcome: wrong, note: off by 2.4e+03}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}
  Split:
    except:
      - {present: [num_outputs], choices: {axis: [-1]}}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}
  Sqrt:
  Squeeze:
    except:
      - {ranks: {squeezed: [2]}, unless: {constant: [axes]}}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}
  Sub: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  Sum: [{opsets: [null, 7], same_shape: [data_0]}, {opsets: [8, null]}]
  Swish:
  Tan:
  Tanh:
  TensorScatter: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  ThresholdedRelu:
  Tile: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.5e+16}]}
  TopK: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 2.9e+16}]}
  Transpose: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.5e+16}]}
  Trilu: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  Unique:
    except:
      - {choices: {sorted: [0]}, outcome: wrong, note: off by 1}
      - {dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.1e+16}
  Unsqueeze:
    constant: [axes]
    except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.5e+16}]
  Upsample:
    dtypes: {X: [float, uint8, int8, int32, int64, float16]}
    except: [{dtypes: {X: [int32, int64]}, values: large, outcome: wrong, note: off by 2}]
  Where: {except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  Xor:
  ai.onnx.ml/Normalizer:
  com.microsoft/Attention:
    present: [bias]
    except:
      - {constant: [past], unless: {bounds: {unidirectional: {min: 1}}}}
      - {present: [mask_filter_value, mask_index], outcome: wrong, note: off by 0.024}
      - {unless: {choices: {scale: [0.0]}}, outcome: wrong, note: off by 0.33}
      - {ranks: {mask_index: [3]}, outcome: wrong, note: off by 1}
  com.microsoft/BiasAdd:
  com.microsoft/BiasGelu:
  com.microsoft/DequantizeLinear:
  com.microsoft/DynamicQuantizeMatMul: {except: [{outcome: wrong, note: off by 0.032}]}
  com.microsoft/EmbedLayerNormalization: {bounds: {epsilon: {min: 0.01}}, absent: [embedding_sum]}
  com.microsoft/FastGelu:
  com.microsoft/FusedConv:
  com.microsoft/FusedGemm:
    except:
      - {choices: {activation: [Elu, HardSigmoid, ParametricSoftplus, ScaledTanh, Selu, Sigmoid, Softplus, Softsign, Tanh, ThresholdedRelu]}, outcome: wrong, note: off by 0.63}
  com.microsoft/FusedMatMul:
    bounds: {transBatchB: {max: 0}}
    except:
      - {ranks: [3], unless: {bounds: {transBatchA: {max: 0}}}}
      - {unless: {bounds: {transBatchA: {max: 0}}}, outcome: wrong, note: 'the shape [2, 1, 6] against [2, 2, 6]'}
  com.microsoft/GatherBlockQuantized:
    dtypes: {data: [uint8, int4]}
    except: [{outcome: refused, note: 'some nodes run, but no rule tells which'}]
  com.microsoft/Gelu:
  com.microsoft/GroupNorm: {same_dtype: [X, gamma]}
  com.microsoft/GroupQueryAttention:
    except:
      - {constant: [past_key], unless: {bounds: {smooth_softmax: {min: 0}}}}
      - {constant: [past_value], absent: [head_sink]}
      - {present: [past_key], outcome: wrong, note: off by 4.6e+28}
      - {present: [position_ids], outcome: wrong, note: off by 3}
      - {unless: {bounds: {seqlens_k: {min: 1}}}, outcome: wrong, note: off by 1.1}
  com.microsoft/MatMulIntegerToFloat:
  com.microsoft/MatMulNBits:
    constant: [zero_points, B, g_idx]
    except: [{constant: [A], ranks: {A: [2, 3]}, unless: {bounds: {N: {max: 1}}}}]
  com.microsoft/MultiHeadAttention:
    except:
      - {constant: [past_key]}
      - {constant: [past_value]}
      - {unless: {bounds: {mask_filter_value: {max: -3.4028235e+38}}}, outcome: wrong, note: off by 0.6}
      - {ranks: {value: [4]}, present: [bias], outcome: wrong, note: off by 0.53}
  com.microsoft/QLinearAdd: {except: [{outcome: wrong, note: off by 2.6e+02}]}
  com.microsoft/QLinearAveragePool: {except: [{outcome: wrong, note: 'the shape [2, 3, 4] against [2, 5, 2]'}]}
  com.microsoft/QLinearConcat: {except: [{outcome: wrong, note: off by 2.5e+02}]}
  com.microsoft/QLinearLeakyRelu: {except: [{outcome: wrong, note: off by 1.5e+02}]}
  com.microsoft/QLinearMul: {except: [{outcome: wrong, note: off by 1.8e+02}]}
  com.microsoft/QLinearReduceMean: {except: [{outcome: wrong, note: off by 1.4e+02}]}
  com.microsoft/QLinearSigmoid:
  com.microsoft/QLinearSoftmax:
    except:
      - {dtypes: {X: [int8]}, outcome: wrong, note: off by 2.2e+02}
      - {constant: [X], outcome: wrong, note: off by 2.2e+02}
  com.microsoft/QLinearWhere: {except: [{outcome: wrong, note: off by 2.3e+02}]}
  com.microsoft/QuantizeLinear:
  com.microsoft/QuickGelu: {dtypes: [float]}
  com.microsoft/RotaryEmbedding:
    present: [interleaved]
    except:
      - {ranks: [4], present: [rotary_embedding_dim]}
      - {ranks: {position_ids: [1]}, outcome: wrong, note: off by 2.7}
      - {present: [rotary_embedding_dim], outcome: wrong, note: off by 2.1}
  com.microsoft/SkipLayerNormalization:
    except:
      - {present: [bias], absent: [beta]}
      - {unless: {same_dtype: [input, inv_std_var]}, outcome: wrong, note: float32 against float16}
  com.microsoft/SkipSimplifiedLayerNormalization: {except: [{present: [mean], outcome: wrong, note: off by 1.4}]}
untested:
  [ai.onnx.preview.training/Gradient]
