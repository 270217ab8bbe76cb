# Measured by `opforge conformance` with 42,515 cases, on onnx 1.24.0. 505 more had no certain result, and were set
# aside. An operator that is not listed ran in no case.
format: 1
runtime: opencv
version: 5.1.0
evidence: measured
opsets: {ai.onnx: [7, 29], ai.onnx.ml: [1, 5]}
ir_version: 14
local_functions: false
dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64]
operators:
  Abs:
  Acos: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Acosh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Add:
  AffineGrid: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  And:
  ArgMax:
  ArgMin:
  Asin: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Asinh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Atan: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Atanh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Attention: {dtypes: {Q: [float, float16], V: [float, float16]}, absent: [nonpad_kv_seqlen]}
  AveragePool: {dtypes: [float, float16]}
  BatchNormalization:
    dtypes: {X: [float, float16], input_mean: [float, float16, bfloat16], scale: [float, float16, bfloat16]}
    choices: {training_mode: [0]}
    ranks: {scale: [1]}
    note: not tested with opset 9
    except: [{dtypes: {input_mean: [bfloat16]}, unless: {constant: [input_var]}}]
  BitCast: {dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, bool, double, uint32, uint64]}}
  BitShift:
    except: [{ranks: {Y: [1, 4, 5]}, unless: {same_shape: [X, Y]}}, {ranks: [0], outcome: wrong, note: off by 6.1e+02}]
  BitwiseAnd:
  BitwiseNot:
  BitwiseOr:
  BitwiseXor:
  BlackmanWindow: {note: not tested with double}
  Cast:
    dtypes:
      input: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, float8e4m3fnuz, float8e5m2fnuz, float4e2m1]
      output: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
    choices:
      to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
    except:
      - {dtypes: {input: [float8e4m3fnuz, float8e5m2fnuz, float4e2m1]}, unless: {constant: [input]}}
      - {choices: {round_mode: [down, nearest]}, outcome: wrong, note: off by 0.25}
  CastLike:
    dtypes:
      target_type: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
    except:
      - {dtypes: {target_type: [uint32, uint64, float8e4m3fn, float8e5m2, float8e8m0]}, unless: {constant: [target_type]}}
  CausalConvWithState:
    except:
      - {present: [activation], choices: {activation: [none]}}
      - {unless: {bounds: {dilation: {max: 1}}}, outcome: wrong, note: 'the shape [2, 3, 4] against [2, 3, 2]'}
  Ceil:
  Celu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  CenterCropPad:
  Clip:
    - {opsets: [null, 12]}
    - {opsets: [13, null], dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32]}
  Compress:
  Concat:
  Constant:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
    except: [{values: large, outcome: wrong, note: off by 1.1e+12}]
  ConstantOfShape:
  Conv: {dtypes: [float, float16], except: [{constant: [X]}]}
  ConvInteger: {except: [{constant: [x, w]}]}
  ConvTranspose: {dtypes: [float, float16], except: [{constant: [X, W]}]}
  Cos: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Cosh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  CumProd:
  CumSum:
  DFT:
    except:
      - {absent: [axis], unless: {bounds: {dft_length: {min: 10}}}, outcome: crash, note: Aborted}
      - {choices: {inverse: [1]}, outcome: wrong, note: off by 1.5e+23}
      - {ranks: [4, 5], outcome: wrong, note: off by 4.1}
  DepthToSpace: {dtypes: [float, uint8, int8, int64, float16, double]}
  DequantizeLinear: {dtypes: {x_scale: [float, float16, bfloat16], y: [float, float16, bfloat16]}}
  Det:
  Div:
  Dropout:
    dtypes:
      data: [float, float16, double, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
      ratio: [float, float16, double, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
    except:
      - {dtypes: {data: [bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]}, unless: {constant: [data]}}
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
  Exp:
  Expand:
  EyeLike: {dtypes: {output: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, bfloat16]}}
  Flatten:
  Floor:
  GRU:
    - opsets: [null, 13]
      choices: {activations: [Sigmoid, Tanh]}
      except:
        - {choices: {activations: [Sigmoid]}, present: [clip, Y]}
        - {choices: {activations: [Sigmoid], direction: [forward, reverse]}, present: [B]}
    - opsets: [14, null]
      choices: {activations: [Sigmoid, Tanh], layout: [0]}
      except:
        - {choices: {activations: [Sigmoid]}, present: [clip, Y]}
        - {choices: {direction: [bidirectional]}, present: [initial_h]}
        - {choices: {activations: [Sigmoid], direction: [forward, reverse]}, present: [B]}
  Gather:
  GatherElements: {except: [{ranks: [3], dtypes: {indices: [int64]}, unless: {same_shape: [data, indices]}}]}
  GatherND: {except: [{unless: {bounds: {indices: {min: 0}}}, outcome: wrong, note: off by 3.1 for negative values}]}
  Gelu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Gemm: {dtypes: [float, float16, double]}
  GlobalAveragePool: {dtypes: [float, float16]}
  GlobalMaxPool: {dtypes: [float, float16]}
  Greater:
  GreaterOrEqual:
  GridSample: {dtypes: {X: [float, float16]}, except: [{ranks: [5], choices: {mode: [cubic]}}]}
  GroupNormalization:
  HammingWindow:
    - {opsets: [null, 28], dtypes: [float, float16, bfloat16]}
    - {opsets: [29, null], dtypes: [float, float16, double, bfloat16], except: [{outcome: wrong, note: off by 0.007}]}
  HannWindow: {except: [{choices: {output_datatype: [double]}, outcome: wrong, note: only as exact as float32}]}
  HardSigmoid: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  HardSwish: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Hardmax:
    - opsets: [null, 12]
      except:
        - {ranks: [3, 4, 5, 6], unless: {bounds: {axis: {min: 3}}}, outcome: wrong, note: off by 1}
        - {ranks: [6], values: offset, outcome: wrong, note: off by 1}
    - {opsets: [13, null], except: [{ranks: [6], values: offset, outcome: wrong, note: off by 1}]}
  Identity: {except: [{values: containers}]}
  If:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, double, uint32, uint64, bfloat16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4, float4e2m1, float8e8m0]
  ImageDecoder:
  InstanceNormalization: {except: [{values: offset, outcome: wrong, note: off by 0.00086}]}
  IsInf: {except: [{choices: {detect_positive: [0], detect_negative: [0]}}]}
  IsNaN: {except: [{ranks: [0], outcome: wrong, note: off by 1}]}
  LRN: {ranks: [4], except: [{choices: {size: [2]}}, {dtypes: [double], outcome: wrong, note: off by 1.1e+248}]}
  LSTM:
    choices: {activations: [Sigmoid, Tanh]}
    except:
      - {present: [Y_c], absent: [Y_h]}
      - {choices: {direction: [bidirectional], activations: [Sigmoid]}}
      - {present: [clip], outcome: wrong, note: off by 0.72}
      - {choices: {input_forget: [1]}, outcome: wrong, note: off by 0.16}
      - {choices: {direction: [bidirectional], layout: [1]}, outcome: wrong, note: off by 0.37}
      - {unless: {bounds: {sequence_lens: {min: 4}}}, outcome: wrong, note: off by 0.57}
  LayerNormalization:
    except:
      - {dtypes: {X: [float16]}, absent: [Mean]}
      - {ranks: {Scale: [1]}, unless: {bounds: {axis: {min: -1}}}}
      - {choices: {axis: [0, 1]}, ranks: {Scale: [1], X: [3, 5]}}
      - {present: [Mean], absent: [InvStdDev], outcome: wrong, note: off by 0.64}
      - {values: offset, outcome: wrong, note: off by 0.00022}
  LeakyRelu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Less:
  LessOrEqual:
  LinearAttention:
    absent: [states]
    except: [{unless: {bounds: {v_num_heads: {max: 0}}}, outcome: wrong, note: off by 0.43}]
  Log: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  LogSoftmax:
    dtypes: [float, float16]
    except: [{values: large, outcome: wrong, note: NaN or infinity in other places}]
  LpNormalization:
    except:
      - {dtypes: [double], outcome: wrong, note: off by 0.83}
      - {unless: {bounds: {axis: {max: -1}}}, values: small, outcome: wrong, note: off by 0.0011}
  LpPool: {dtypes: [float, float16], except: [{constant: [X]}]}
  MatMul: {except: [{dtypes: [double], ranks: {A: [1]}}]}
  MatMulInteger:
  Max:
  MaxPool:
    ranks: {Indices: [4]}
    except:
      - {constant: [X], choices: {auto_pad: [NOTSET, SAME_UPPER, VALID]}}
      - {present: [Indices], choices: {auto_pad: [SAME_LOWER, SAME_UPPER]}, outcome: wrong, note: off by 11}
  Mean:
  Min: {except: [{ranks: [1], unless: {max_inputs: 2}}]}
  Mish: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Mod:
  Mul:
  Neg: {dtypes: [float, int32, int64, float16, double]}
  NegativeLogLikelihoodLoss:
    dtypes: [float, float16, double, bfloat16]
    except:
      - {dtypes: [bfloat16], choices: {reduction: [mean]}}
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
  NonMaxSuppression: {except: [{values: empty, outcome: wrong, note: 'the shape [0, 3] against [1, 3]'}]}
  NonZero:
  Not:
  OneHot:
    dtypes:
      depth: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32]
      values: [float, uint8, int8, uint16, int16, int32, int64, float16, double, bfloat16]
  Or:
  PRelu: {except: [{dtypes: [int32, int64, float16, double, uint32, uint64], unless: {same_shape: [X, slope]}}]}
  Pad: {ranks: [1, 2, 3, 4, 5], except: [{dtypes: [uint64], present: [constant_value]}]}
  Pow:
  QLinearConv:
    except: [{constant: [x, x_zero_point], choices: {auto_pad: [NOTSET]}, unless: {bounds: {kernel_shape: {min: 3}}}}]
  QLinearMatMul:
    dtypes:
      a_scale: [float, float16, bfloat16]
      b: [uint8, int8, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
    except: [{dtypes: {b: [float8e4m3fnuz]}, unless: {constant: [b]}}]
  QuantizeLinear:
    dtypes:
      x: [float, float16]
      y_scale: [float, float16, bfloat16, float8e8m0]
      y: [uint8, int8, uint16, int16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, uint4, int4]
    except:
      - {choices: {output_dtype: [float8e5m2]}, present: [y_zero_point]}
      - {ranks: {y_zero_point: [4]}, dtypes: {y: [float8e5m2]}}
      - {choices: {output_dtype: [float8e5m2]}, unless: {bounds: {block_size: {max: 0}}}}
      - {dtypes: {y: [float8e5m2]}, unless: {constant: [y_zero_point]}}
      - {ranks: {y_scale: [4]}, outcome: wrong, note: off by 2.6e+02}
      - {dtypes: {y: [uint4, int4]}, outcome: wrong, note: off by 15}
      - {dtypes: {x: [float16]}, outcome: wrong, note: off by 1}
  RMSNormalization:
    dtypes: {scale: [float, float16, double, bfloat16]}
    except:
      - {dtypes: {scale: [double], X: [float]}}
      - {ranks: {scale: [1]}, unless: {bounds: {axis: {min: -2}}}}
      - {choices: {axis: [-2, 0, 1]}, ranks: {scale: [1]}}
  RNN: {dtypes: [float, float16], choices: {activations: [Relu, Sigmoid, Tanh]}}
  RandomNormalLike: {dtypes: {output: [float, float16, double, bfloat16]}}
  Range:
  Reciprocal:
  ReduceL1:
    dtypes: [float, int32, int64, float16, double]
    except: [{choices: {noop_with_empty_axes: [1]}, absent: [axes], outcome: wrong, note: off by 3.5}]
  ReduceL2:
    dtypes: [float, int32, int64, float16, double]
    except:
      - {dtypes: [int32, int64], outcome: wrong, note: off by 1}
      - {choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: off by 4.5}
  ReduceLogSum:
    note: not tested with uint32 or uint64
    except:
      - {choices: {noop_with_empty_axes: [1]}, absent: [axes], outcome: wrong, note: off by 1.1}
      - {dtypes: [int32, int64], outcome: wrong, note: off by 1}
  ReduceLogSumExp:
    except:
      - {dtypes: [uint32, uint64], constant: [axes]}
      - {dtypes: [int32, int64, uint32, uint64], outcome: wrong, note: off by 1}
  ReduceMax: {dtypes: [float, uint8, int8, int32, int64, bool, float16, double]}
  ReduceMean:
    dtypes: [float, int32, int64, float16, double]
    except: [{dtypes: [int32, int64], outcome: wrong, note: off by 1}]
  ReduceMin: {dtypes: [float, uint8, int8, int32, int64, bool, float16, double]}
  ReduceProd: {dtypes: [float, int32, int64, float16, double]}
  ReduceSum: {dtypes: [float, int32, int64, float16, double]}
  ReduceSumSquare:
    dtypes: [float, int32, int64, float16, double]
    except: [{choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: off by 0.26}]
  Relu: {dtypes: [float, float16, double]}
  Reshape: {except: [{values: empty}]}
  Resize:
    - {opsets: [null, 10], note: not tested with bool, except: [{outcome: wrong, note: off by 1.4}]}
    - opsets: [11, null]
      dtypes: {X: [float, uint8, int8, int32, int64, float16, double]}
      present: [mode]
      note: not tested with bool
      except:
        - {present: [axes], ranks: [1, 2, 4]}
        - {choices: {coordinate_transformation_mode: [tf_crop_and_resize]}, constant: [roi]}
        - {ranks: [5], choices: {keep_aspect_ratio_policy: [stretch]}}
        - {ranks: [1, 2, 3, 5], constant: [scales]}
        - {choices: {keep_aspect_ratio_policy: [not_smaller]}, outcome: wrong, note: 'the shape [1, 2, 6, 10, 8] against [1, 2, 1, 2, 4]'}
        - {choices: {coordinate_transformation_mode: [tf_crop_and_resize]}, outcome: wrong, note: off by 2.8}
        - {choices: {antialias: [1]}, outcome: wrong, note: off by 0.13}
  RoiAlign: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  RotaryEmbedding: {present: [position_ids], except: [{constant: [position_ids]}]}
  Round:
  Scan: {opsets: [9, null]}
  Scatter:
  ScatterElements: {bounds: {axis: {min: 0}}, choices: {reduction: [add, max, min, mul, none]}}
  ScatterND: {choices: {reduction: [add, max, min, mul, none]}}
  Selu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Shape:
  Shrink: {dtypes: [float, float16], note: not tested with double}
  Sigmoid: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Sign:
  SimplifiedLayerNormalization: {absent: [inv_std_var]}
  Sin: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Sinh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Size:
  Slice:
  Softmax: {dtypes: [float, float16]}
  SoftmaxCrossEntropyLoss: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Softplus:
    except:
      - {dtypes: [double], outcome: wrong, note: only as exact as float32}
      - {values: large, outcome: wrong, note: NaN or infinity in other places}
      - {values: offset, outcome: wrong, note: NaN or infinity in other places}
  Softsign: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  SpaceToDepth: {dtypes: [float, uint8, int8, int64, float16, double]}
  Split:
    except:
      - {ranks: [6], unless: {bounds: {axis: {max: -1}}}}
      - {ranks: [2], unless: {bounds: {split: {min: 6}}}}
      - {ranks: [3], absent: [axis]}
      - {ranks: [4, 5], absent: [axis], present: [split]}
      - {absent: [axis], ranks: [2, 4, 5], outcome: wrong, note: 'the shape [3, 5] against [6, 3]'}
  Sqrt:
  Squeeze:
  Sub:
  Sum:
  Swish: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Tan: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Tanh: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  ThresholdedRelu: {except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]}
  Tile:
  TopK:
  Transpose:
  Trilu: {except: [{ranks: [5], outcome: wrong, note: off by 2}]}
  Unique: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Unsqueeze:
  Upsample:
    dtypes: {X: [float, uint8, int8, int64, float16, double]}
    present: [mode]
    choices: {mode: [nearest]}
    ranks: [4]
    bounds: {scales: {max: 2.0}}
  Where: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, double, uint32, uint64]}
  Xor:
  ai.onnx.preview/FlexAttention:
    absent: [softmax_precision]
    except: [{dtypes: [double], outcome: wrong, note: only as exact as float32}]
  com.microsoft/Attention:
    present: [qkv_hidden_sizes, bias]
    absent: [mask_index]
    ranks: [3]
    except:
      - {unless: {bounds: {unidirectional: {max: 0}}}, outcome: wrong, note: off by 0.7}
      - {present: [scale], outcome: wrong, note: NaN or infinity in other places}
  com.microsoft/DequantizeLinear:
  com.microsoft/Gelu:
  com.microsoft/GroupQueryAttention:
    present: [key]
    absent: [head_sink, attention_bias, position_ids]
    except:
      - {unless: {bounds: {seqlens_k: {min: 1}}}}
      - {dtypes: {past_key: [float]}, unless: {bounds: {smooth_softmax: {min: 0}}}}
      - {unless: {bounds: {smooth_softmax: {max: 0}}}, outcome: wrong, note: off by 1.3}
      - {unless: {bounds: {causal: {min: 1}}}, outcome: wrong, note: off by 1.6}
      - {present: [output_qk], outcome: wrong, note: off by 2.1}
  com.microsoft/MatMulNBits: {bounds: {bits: {min: 4}}, absent: [zero_points, bias, g_idx], constant: [B, scales]}
  com.microsoft/MultiHeadAttention:
    ranks: {key_padding_mask: [2], key: [3]}
    constant: [past_key]
    except:
      - {ranks: [5]}
      - {unless: {choices: {scale: [0.4]}}, outcome: wrong, note: off by 0.71}
      - {present: [attention_bias], outcome: wrong, note: off by 0.66}
  com.microsoft/QGemm: {dtypes: {Y: [uint8, int8]}, ranks: {b_scale: [0]}, absent: [C]}
  com.microsoft/QLinearAdd:
  com.microsoft/QLinearAveragePool:
    except:
      - {choices: {auto_pad: [SAME_LOWER, SAME_UPPER]}, ranks: [3]}
      - {unless: {bounds: {channels_last: {max: 0}}}, outcome: wrong, note: 'the shape [2, 3, 4] against [2, 5, 2]'}
      - {choices: {auto_pad: [SAME_LOWER, SAME_UPPER]}, outcome: wrong, note: off by 48}
      - {unless: {bounds: {strides: {max: 2}}}, outcome: wrong, note: 'the shape [2, 4, 1] against [2, 4, 2]'}
      - {unless: {bounds: {pads: {max: 0}}}, outcome: wrong, note: 'the shape [2, 4, 4] against [2, 4, 3]'}
  com.microsoft/QLinearConcat: {except: [{outcome: crash, note: Segmentation fault}]}
  com.microsoft/QLinearConv:
    ranks: {w_scale: [0]}
    constant: [w_scale]
    except:
      - {dtypes: {w: [uint8]}, unless: {constant: [x_scale]}}
      - {constant: [x], ranks: [3]}
      - {unless: {bounds: {channels_last: {max: 0}}}, outcome: wrong, note: 'the shape [1, 3, 6] against [1, 6, 2]'}
      - {unless: {constant: [B]}, outcome: wrong, note: off by 1.3e+02}
  com.microsoft/QLinearGlobalAveragePool:
    except:
      - {unless: {bounds: {channels_last: {max: 0}}}, outcome: wrong, note: 'the shape [1, 1, 4] against [1, 5, 1]'}
  com.microsoft/QLinearLeakyRelu:
    except:
      - {absent: [X_zero_point], constant: [Y_scale], outcome: crash, note: Segmentation fault}
      - {absent: [Y_zero_point], constant: [X_zero_point], outcome: crash, note: Segmentation fault}
      - {unless: {choices: {alpha: [0.01]}}, outcome: wrong, note: off by 24}
  com.microsoft/QLinearMul:
  com.microsoft/QLinearSigmoid: {except: [{dtypes: {X: [int8]}, absent: [X_zero_point]}]}
  com.microsoft/QLinearSoftmax: {except: [{dtypes: {X: [int8]}, absent: [x_zero_point]}]}
  com.microsoft/QuantizeLinear:
  com.microsoft/SkipSimplifiedLayerNormalization:
    absent: [mean, inv_std_var]
    except: [{absent: [bias], outcome: wrong, note: off by 0.056}]
untested:
  [ai.onnx.preview.training/Gradient]
