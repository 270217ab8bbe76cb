# Measured by `opforge conformance` with 42,142 cases, on onnx 1.24.0. 505 more had no certain result, and were set
# aside. An operator that is not listed ran in no case.
format: 1
runtime: tract
version: 0.23.9
evidence: measured
opsets: {ai.onnx: [7, 29], ai.onnx.ml: [1, 5]}
ir_version: 14
local_functions: false
dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
folds_sizes: true
operators:
  Abs:
  Acos:
  Acosh:
  Add:
  And:
  ArgMax: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double]}
  ArgMin: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double]}
  Asin:
  Asinh:
  Atan:
  Atanh:
  Attention:
    - opsets: [null, 23]
      dtypes: {attn_mask: [float, float16]}
      absent: [qk_matmul_output]
      choices: {softcap: [0.0]}
      except:
        - {dtypes: {V: [double]}, choices: {is_causal: [0]}, unless: {same_shape: [Q, K, V]}}
        - {choices: {is_causal: [1]}, present: [past_key], outcome: wrong, note: off by 2.4}
    - opsets: [24, null]
      dtypes: {attn_mask: [float, float16]}
      absent: [qk_matmul_output, nonpad_kv_seqlen]
      choices: {softcap: [0.0]}
      except:
        - {unless: {bounds: {left_window_size: {max: -1}}}, outcome: wrong, note: off by 2}
        - {choices: {is_causal: [1]}, present: [past_key], outcome: wrong, note: off by 2.4}
        - {unless: {bounds: {right_window_size: {max: -1}}}, outcome: wrong, note: off by 1.4}
  AveragePool:
  BatchNormalization:
    choices: {training_mode: [0], spatial: [1]}
    constant: [scale, B, input_var, mean, input_mean, var]
    same_dtype: [X, input_mean]
    note: not tested with opset 9
    except: [{unless: {same_dtype: [X, scale]}}]
  BitShift:
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {constant: [size], note: not tested with double}
  Cast:
  CastLike:
  Ceil:
  Celu: {except: [{unless: {choices: {alpha: [1.0]}}, outcome: wrong, note: off by 0.42}]}
  Clip:
  Compress: {constant: [input, condition]}
  Concat:
  Constant:
  ConstantOfShape: {constant: [input], except: [{absent: [value], outcome: wrong, note: float32 against float64}]}
  Conv:
  ConvInteger:
  ConvTranspose:
    - opsets: [null, 21]
      except:
        - {choices: {auto_pad: [SAME_LOWER, SAME_UPPER], kernel_shape: [3]}, unless: {bounds: {strides: {max: 1}}}}
        - {choices: {auto_pad: [SAME_LOWER, SAME_UPPER]}, unless: {bounds: {kernel_shape: {min: 2}}}}
        - {choices: {auto_pad: [SAME_LOWER, SAME_UPPER]}, unless: {bounds: {strides: {max: 2}}}}
        - {unless: {bounds: {output_shape: {min: 4}}}, outcome: wrong, note: off by 9.1}
        - {choices: {auto_pad: [SAME_UPPER]}, unless: {bounds: {output_padding: {max: 0}}}, outcome: wrong, note: 'the shape [1, 2, 8, 6] against [1, 2, 7, 5]'}
        - {unless: {bounds: {output_shape: {max: 6}}}, outcome: wrong, note: off by 6}
    - opsets: [22, null]
      except:
        - {choices: {auto_pad: [SAME_LOWER, SAME_UPPER], kernel_shape: [3]}, unless: {bounds: {strides: {max: 1}}}}
        - {choices: {auto_pad: [SAME_LOWER, SAME_UPPER]}, unless: {bounds: {kernel_shape: {min: 2}}}}
        - {choices: {auto_pad: [SAME_LOWER, SAME_UPPER]}, unless: {bounds: {strides: {max: 2}}}}
        - {choices: {auto_pad: [SAME_UPPER]}, absent: [kernel_shape]}
        - {unless: {bounds: {output_shape: {min: 4}}}, outcome: wrong, note: off by 9.1}
        - {choices: {auto_pad: [SAME_UPPER]}, unless: {bounds: {output_padding: {max: 0}}}, outcome: wrong, note: 'the shape [1, 2, 8, 6] against [1, 2, 7, 5]'}
        - {unless: {bounds: {output_shape: {max: 6}}}, outcome: wrong, note: off by 6}
  Cos:
  Cosh:
  CumSum: {constant: [axis]}
  DFT:
    constant: [axis]
    except:
      - {constant: [dft_length]}
      - {present: [dft_length], outcome: wrong, note: 'the shape [2, 4, 2] against [2, 5, 2]'}
      - {ranks: [4, 5], outcome: wrong, note: off by 4.1}
  DepthToSpace:
  DequantizeLinear:
    dtypes: {x: [uint8, int8, int32], x_scale: [float], y: [float, float16, bfloat16]}
    bounds: {block_size: {max: 0}}
    constant: [x_scale, x_zero_point]
    except: [{unless: {same_dtype: [x_scale, y]}, outcome: wrong, note: float16 against float32}]
  Div:
  Dropout: {except: [{ranks: [3, 4, 5], unless: {bounds: {training_mode: {max: 0}}}}]}
  DynamicQuantizeLinear:
  Einsum:
    dtypes: [float, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]
    except:
      - {dtypes: [uint16, int16, int64, uint32, uint64], choices: {equation: ['...ij,...jk->...ik', 'ij,jk->ik']}, outcome: crash, note: Aborted}
      - {choices: {equation: ['bij,jk->kib']}, values: large, outcome: crash, note: Aborted}
      - {choices: {equation: [ij->]}, outcome: wrong, note: 'the shape [] against [3, 4]'}
  Elu:
  Equal: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Erf: {dtypes: [float, float16], except: [{values: small, outcome: wrong, note: off by 1.2e-06}]}
  Exp:
  Expand: {constant: [shape]}
  EyeLike: {dtypes: {output: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}}
  Flatten:
  Floor:
  GRU:
    dtypes: [float]
    constant: [sequence_lens]
    except:
      - {unless: {bounds: {sequence_lens: {min: 4}}}}
      - {choices: {layout: [1], direction: [bidirectional]}}
      - {choices: {activations: [Affine, Elu, HardSigmoid, LeakyRelu, Relu, ScaledTanh, Softplus, Softsign, ThresholdedRelu]}, outcome: wrong, note: off by 5}
      - {present: [clip], outcome: wrong, note: off by 0.63}
      - {choices: {direction: [reverse]}, outcome: wrong, note: off by 1.8}
      - {choices: {activations: [Sigmoid]}, outcome: wrong, note: off by 1}
  Gather:
  GatherElements:
  GatherND: {except: [{unless: {bounds: {indices: {min: 0}}}, outcome: crash, note: Aborted for negative values}]}
  Gelu: {dtypes: [float, float16]}
  Gemm: {dtypes: [float]}
  GlobalAveragePool:
  GlobalLpPool: {except: [{outcome: wrong, note: off by 1.4}]}
  GlobalMaxPool:
  Greater:
  GreaterOrEqual:
  GridSample:
    except:
      - {ranks: [5], choices: {mode: [cubic]}, outcome: crash, note: Aborted}
      - {dtypes: {X: [double]}, outcome: wrong, note: only as exact as float32}
  GroupNormalization:
  HammingWindow:
    - {opsets: [null, 28], constant: [size]}
    - {opsets: [29, null], except: [{outcome: wrong, note: off by 0.007}]}
  HannWindow:
    constant: [size]
    except: [{choices: {output_datatype: [double]}, outcome: wrong, note: only as exact as float32}]
  HardSigmoid:
  HardSwish: {dtypes: [float, float16]}
  Hardmax:
  Identity: {except: [{values: containers}]}
  If:
  InstanceNormalization: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  IsInf: {dtypes: [float, float16]}
  IsNaN: {dtypes: [float, float16]}
  LRN: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  LSTM:
    - opsets: [null, 13]
      dtypes: [float]
      constant: [sequence_lens]
      except:
        - {unless: {bounds: {sequence_lens: {min: 4}}}}
        - {present: [Y_c, clip]}
        - {present: [Y_c, Y], absent: [P], constant: [R]}
        - {choices: {activations: [Affine, Elu, HardSigmoid, LeakyRelu, Relu, ScaledTanh, Softplus, Softsign, ThresholdedRelu]}, outcome: wrong, note: off by 0.29}
        - {present: [clip], outcome: wrong, note: off by 2.1}
        - {choices: {input_forget: [1]}, outcome: wrong, note: off by 0.32}
        - {choices: {activations: [Sigmoid]}, outcome: wrong, note: off by 0.55}
        - {choices: {direction: [reverse]}, outcome: wrong, note: off by 0.91}
    - opsets: [14, null]
      dtypes: [float]
      constant: [sequence_lens]
      except:
        - {unless: {bounds: {sequence_lens: {min: 4}}}}
        - {choices: {input_forget: [1]}, unless: {constant: [P]}}
        - {choices: {direction: [bidirectional], layout: [1]}}
        - {present: [Y_c, Y], absent: [P], constant: [R]}
        - {choices: {activations: [Affine, Elu, HardSigmoid, LeakyRelu, Relu, ScaledTanh, Softplus, Softsign, ThresholdedRelu]}, outcome: wrong, note: off by 0.29}
        - {present: [clip], outcome: wrong, note: off by 2.1}
        - {choices: {input_forget: [1]}, outcome: wrong, note: off by 0.32}
        - {choices: {activations: [Sigmoid]}, outcome: wrong, note: off by 0.55}
        - {choices: {direction: [reverse]}, outcome: wrong, note: off by 0.91}
  LayerNormalization:
  LeakyRelu: {dtypes: [float, float16]}
  Less:
  LessOrEqual:
  Log:
  LogSoftmax: {except: [{values: large, outcome: wrong, note: NaN or infinity in other places}]}
  LpNormalization:
  MatMul: {except: [{ranks: [1]}, {dtypes: [int64, uint32, uint64], outcome: crash, note: Aborted}]}
  MatMulInteger: {except: [{ranks: {B: [1]}}, {ranks: [1], outcome: wrong, note: 'the shape [5] against [1, 5]'}]}
  Max:
  MaxPool:
  Mean: {except: [{ranks: [2, 5], dtypes: [float, float16], unless: {same_shape: [data_0]}}]}
  MeanVarianceNormalization:
    except:
      - {unless: {choices: {epsilon: [1.0e-09]}}, outcome: wrong, note: off by 0.88}
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
  MelWeightMatrix: {constant: [num_mel_bins, dft_length, upper_edge_hertz, sample_rate, lower_edge_hertz]}
  Min:
  Mish:
  Mod: {except: [{ranks: [5], outcome: wrong, note: off by 3.4}]}
  Mul:
  Multinomial: {dtypes: [float], note: not tested with double, except: [{constant: [input], absent: [seed]}]}
  Neg:
  NonMaxSuppression:
    except:
      - {ranks: {max_output_boxes_per_class: [0]}}
      - {values: empty, outcome: wrong, note: 'the shape [0, 3] against [1, 3]'}
  NonZero:
  Not:
  OneHot:
    - {opsets: [null, 10], constant: [depth, values]}
    - opsets: [11, null]
      constant: [depth, values]
      except:
        - {dtypes: {depth: [int16]}, unless: {bounds: {axis: {max: -1}}}, outcome: crash, note: Aborted}
        - {dtypes: {indices: [float], depth: [float]}, ranks: [2], outcome: crash, note: Aborted}
  Or:
  PRelu:
  Pad:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]
    choices: {mode: [constant, edge, reflect]}
    constant: [pads, constant_value, axes]
    except:
      - {unless: {bounds: {pads: {min: 0}}}}
      - {present: [constant_value], choices: {mode: [edge, reflect]}, outcome: wrong, note: off by 2.1e+03}
  Pow:
    except: [{dtypes: {Y: [double], X: [float]}}, {dtypes: {Y: [uint8], X: [int32]}, outcome: crash, note: Aborted}]
  QLinearConv:
  QLinearMatMul: {dtypes: {a_scale: [float]}, except: [{ranks: {y: [0, 1]}}]}
  QuantizeLinear:
    - {opsets: [null, 18], constant: [y_scale, y_zero_point]}
    - opsets: [19, null]
      dtypes: {x: [float, float16], y: [uint8, int8, float8e5m2, uint4], y_scale: [float]}
      bounds: {block_size: {max: 0}}
      constant: [y_scale, y_zero_point]
      except:
        - {dtypes: {y: [float8e5m2]}, present: [y_zero_point]}
        - {dtypes: {y: [uint4]}, choices: {output_dtype: [undefined]}}
        - {choices: {output_dtype: [float8e5m2, uint4]}, outcome: wrong, note: float8_e5m2 against uint8}
  RMSNormalization: {same_dtype: [X, scale]}
  RNN:
    constant: [sequence_lens]
    except:
      - {unless: {bounds: {sequence_lens: {min: 4}}}}
      - {dtypes: [float16], absent: [initial_h]}
      - {choices: {layout: [1], direction: [bidirectional]}}
      - {dtypes: [double], choices: {direction: [forward, reverse]}}
      - {choices: {activations: [Affine, Elu, HardSigmoid, LeakyRelu, Relu, ScaledTanh, Sigmoid, Softplus, Softsign, ThresholdedRelu]}, outcome: wrong, note: off by 8.4}
      - {present: [clip], outcome: wrong, note: off by 1.1}
      - {choices: {direction: [reverse]}, outcome: wrong, note: off by 1.9}
  RandomNormal: {choices: {dtype: [float, double]}}
  RandomUniform: {choices: {dtype: [float, double]}}
  Range: {except: [{dtypes: [float], constant: [limit, delta]}]}
  Reciprocal:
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
  Relu:
  Reshape: {constant: [shape]}
  Resize:
    - {opsets: [null, 10], note: not tested with bool, except: [{outcome: wrong, note: off by 3.6}]}
    - opsets: [11, null]
      constant: [sizes]
      note: not tested with bool
      except:
        - {absent: [sizes], unless: {constant: [scales]}}
        - {choices: {coordinate_transformation_mode: [align_corners, pytorch_half_pixel, tf_crop_and_resize]}, absent: [sizes], outcome: wrong, note: off by 2.5}
        - {unless: {same_dtype: [X, scales]}, values: large, outcome: wrong, note: off by 4}
        - {choices: {mode: [linear]}, values: small, outcome: wrong, note: off by 0.00084}
  RotaryEmbedding:
  Round: {dtypes: [float, float16]}
  STFT: {dtypes: {frame_step: [int64]}, constant: [window, frame_step], except: [{dtypes: [float16]}]}
  Scan: {opsets: [9, null], dtypes: {initial_state_and_scan_inputs: [float]}}
  Scatter:
  ScatterElements: {choices: {reduction: [add, max, min, mul, none]}}
  ScatterND: {choices: {reduction: [add, max, min, mul, none]}, except: [{unless: {bounds: {indices: {min: 0}}}}]}
  Selu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Shape:
  Shrink: {note: not tested with double, except: [{dtypes: [int32, uint32], outcome: wrong, note: off by 1}]}
  Sigmoid: {dtypes: [float, float16]}
  Sign:
  SimplifiedLayerNormalization: {except: [{dtypes: {X: [double]}, outcome: wrong, note: only as exact as float32}]}
  Sin:
  Sinh:
  Size:
  Slice:
    - {opsets: [null, 9], except: [{unless: {bounds: {starts: {min: -2}}}}]}
    - opsets: [10, null]
      constant: [steps, axes]
      except:
        - {absent: [steps], unless: {constant: [starts]}}
        - {absent: [steps], unless: {constant: [ends]}}
        - {unless: {constant: [starts]}, outcome: wrong, note: 'the shape [2, 3, 4, 3] against [2, 3, 4, 5]'}
        - {unless: {constant: [ends]}, outcome: wrong, note: 'the shape [6] against [7]'}
  Softmax:
  Softplus:
    except:
      - {values: large, outcome: wrong, note: NaN or infinity in other places}
      - {values: offset, outcome: wrong, note: NaN or infinity in other places}
  Softsign:
  SpaceToDepth: {except: [{choices: {mode: [CRD]}, outcome: wrong, note: off by 2.4e+03}]}
  Split: {constant: [split]}
  Sqrt:
  Squeeze: [{opsets: [null, 12], present: [axes]}, {opsets: [13, null], constant: [axes]}]
  Sub:
  Sum:
  Swish: {dtypes: [float, float16], except: [{unless: {choices: {alpha: [1.0]}}, outcome: wrong, note: off by 0.42}]}
  Tan:
  Tanh:
  ThresholdedRelu:
  Tile: {constant: [repeats]}
  TopK: {opsets: [10, null]}
  Transpose:
  Trilu:
  Unsqueeze: {constant: [axes]}
  Where:
  Xor:
  ai.onnx.ml/ArrayFeatureExtractor:
  ai.onnx.ml/LinearClassifier: {choices: {post_transform: [LOGISTIC, NONE, SOFTMAX]}}
  ai.onnx.ml/LinearRegressor:
    choices: {post_transform: [LOGISTIC, NONE, SOFTMAX]}
    note: not tested with int32
    except: [{unless: {bounds: {targets: {min: 2}}}, outcome: wrong, note: off by 2.3}]
  ai.onnx.ml/Normalizer:
  ai.onnx.ml/TreeEnsembleClassifier:
    choices: {post_transform: [LOGISTIC, NONE, SOFTMAX]}
    except: [{choices: {nodes_modes: [BRANCH_GTE]}, outcome: wrong, note: 'off by 3 for ties, halves and zeros'}]
  com.microsoft/Attention: {except: [{outcome: refused}]}
  com.microsoft/BiasGelu:
  com.microsoft/DequantizeLinear:
    constant: [x_zero_point, x_scale]
    except: [{dtypes: {x: [uint16]}, ranks: {x_scale: [0]}}]
  com.microsoft/FastGelu: {except: [{outcome: wrong, note: off by 7.7e-05}]}
  com.microsoft/GatherBlockQuantized:
    dtypes: {indices: [int64]}
    absent: [zero_points]
    ranks: [2]
    bounds: {bits: {max: 4}}
    except: [{unless: {bounds: {indices: {max: 17}}}}, {ranks: {indices: [0]}}, {unless: {bounds: {bits: {min: 4}}}}]
  com.microsoft/Gelu:
  com.microsoft/GroupQueryAttention:
    dtypes: {past_key: [float16]}
    absent: [head_sink, output_qk, position_ids]
    present: [key]
    choices: {softcap: [0.0]}
    bounds: {smooth_softmax: {max: 0}, rotary_interleaved: {max: 0}}
    except:
      - {absent: [local_window_size], ranks: [3], constant: [cos_cache], unless: {bounds: {num_heads: {min: 2}}}}
      - {unless: {bounds: {scale: {min: 0.4}}}, outcome: wrong, note: off by 0.14}
      - {unless: {bounds: {seqlens_k: {min: 1}}}, outcome: wrong, note: off by 3.8}
  com.microsoft/MatMulNBits:
    dtypes: {zero_points: [uint8]}
    bounds: {bits: {max: 4}}
    constant: [B, zero_points, scales]
    absent: [g_idx]
    except: [{unless: {bounds: {block_size: {max: 16}}}, outcome: wrong, note: off by 0.0008}]
  com.microsoft/MultiHeadAttention:
    ranks: [3]
    absent: [key_padding_mask, bias]
    except:
      - {present: [mask_filter_value, scale]}
      - {absent: [mask_filter_value, present_key], unless: {bounds: {num_heads: {min: 3}}}}
      - {unless: {bounds: {unidirectional: {max: 0}}}, outcome: wrong, note: off by 0.42}
      - {present: [scale], outcome: wrong, note: off by 0.89}
  com.microsoft/QLinearConv: {bounds: {channels_last: {max: 0}}, except: [{absent: [B], outcome: crash, note: Aborted}]}
  com.microsoft/QuantizeLinear: {dtypes: {y: [uint8, int8]}, constant: [y_scale, y_zero_point]}
  com.microsoft/QuickGelu: {except: [{unless: {bounds: {alpha: {max: 1.0}}}, outcome: wrong, note: off by 0.00012}]}
  com.microsoft/RotaryEmbedding:
    absent: [scale]
    except:
      - {absent: [num_heads], ranks: [3]}
      - {ranks: {position_ids: [1]}}
      - {ranks: {position_ids: [1]}, outcome: wrong, note: off by 5.8}
  com.microsoft/SkipLayerNormalization:
    except:
      - {present: [bias], absent: [beta], outcome: crash, note: Aborted}
      - {unless: {bounds: {epsilon: {min: 0.01}}}, outcome: wrong, note: off by 0.087}
  com.microsoft/SkipSimplifiedLayerNormalization:
    absent: [mean]
    except:
      - {present: [bias], outcome: wrong, note: off by 1.8}
      - {unless: {bounds: {epsilon: {min: 0.01}}}, outcome: wrong, note: off by 0.056}
untested:
  [ai.onnx.preview.training/Gradient]
