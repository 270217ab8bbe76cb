# Measured by `opforge conformance` with 12,892 cases, on onnx 1.24.0. 155 more had no certain result, and were set
# aside. An operator that is not listed ran in no case. Of revisions that are alike, one ran in full and the others
# briefly.
format: 1
runtime: openvino
version: 2026.5.1
evidence: measured
note: 'It takes double, but computes it only as exactly as float'
opsets: {ai.onnx: [7, 29], ai.onnx.ml: [1, 5]}
ir_version: 14
local_functions: false
dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64, bfloat16, uint4, int4, float4e2m1, float8e8m0]
operators:
  Abs:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Acos:
  Acosh:
  Add:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  AffineGrid: {dtypes: [float]}
  And:
  ArgMax:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 1}]
  ArgMin:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 1}]
  Asin:
  Asinh:
  Atan:
  Atanh:
  AveragePool:
  BatchNormalization:
    same_dtype: [scale, input_mean]
    choices: {spatial: [1]}
    dtypes: {X: [float, float16]}
    note: not tested with opset 9
  BitShift:
    except:
      - {choices: {direction: [LEFT]}, dtypes: [uint8], outcome: wrong, note: 'the shape [] against [1]'}
      - {ranks: [0], outcome: wrong, note: 'the shape [] against [1]'}
  BitwiseAnd: {except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  BitwiseNot: {except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.5e+16}]}
  BitwiseOr: {except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  BitwiseXor: {except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]}
  BlackmanWindow: {choices: {output_datatype: [float, float16]}}
  Cast:
    choices: {to: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
    dtypes: {input: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
  CastLike:
    dtypes: {target_type: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
    except: [{dtypes: {input: [int64]}, values: large, outcome: wrong, note: off by 3.6e+16}]
  Ceil: {dtypes: [float, float16]}
  Celu:
  CenterCropPad:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 7.2e+16}]
  Clip:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 2}]
  Compress:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Concat:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Constant:
    - opsets: [null, 12]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64]
      absent: [value_float]
      except: [{dtypes: [string], ranks: [0, 1]}, {values: large, outcome: wrong, note: off by 1.1e+12}]
    - opsets: [13, null]
      dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64]
      except: [{dtypes: [string], ranks: [0, 1]}, {values: large, outcome: wrong, note: off by 1.1e+12}]
  ConstantOfShape:
  Conv:
  ConvInteger: {except: [{absent: [x_zero_point], dtypes: {x: [uint8]}}]}
  ConvTranspose:
  Cos:
  Cosh:
  CumSum:
    dtypes: [float, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 9.3e+16}]
  DepthToSpace:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  DequantizeLinear:
    - opsets: [null, 22]
      dtypes: {x: [uint8, int8, uint16, int16, int32], y: [float, float16], x_scale: [float, float16]}
      except: [{choices: {axis: [1]}, unless: {bounds: {block_size: {max: 0}}}}]
    - opsets: [23, null]
      dtypes: {x: [uint8, int8, uint16, int16, int32], y: [float, float16]}
      except: [{choices: {axis: [1]}, unless: {bounds: {block_size: {max: 0}}}}]
  Div:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32, int64], values: large, outcome: wrong, note: off by 2}]
  Dropout:
    dtypes: {data: [float, float16]}
    constant: [training_mode]
    except:
      - {unless: {bounds: {training_mode: {max: 0}}}}
      - {unless: {constant: [data]}, outcome: wrong, note: off by 1.6}
  DynamicQuantizeLinear:
  Einsum:
    except: [{choices: {equation: [ii]}}, {dtypes: [int32, int64], values: large, outcome: wrong, note: off by 29}]
  Elu:
  Equal: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
  Erf: {dtypes: [float, float16], except: [{values: small, outcome: wrong, note: off by 3.3e-07}]}
  Exp: {dtypes: [float, float16]}
  Expand:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except:
      - {values: empty, outcome: wrong, note: 'the shape [] against [1]'}
      - {dtypes: [int64], values: large, outcome: wrong, note: off by 3.5e+16}
  EyeLike:
  Flatten:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Floor: {dtypes: [float, float16]}
  GRU: {choices: {activations: [Relu, Sigmoid, Tanh]}}
  Gather:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    note: not tested with string
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  GatherElements:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    bounds: {axis: {max: 1}}
    except:
      - {ranks: [3], unless: {bounds: {indices: {min: 2}}}}
      - {choices: {axis: [-1]}}
      - {dtypes: [int64], values: large, outcome: wrong, note: off by 3.2e+16}
  GatherND:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 2.9e+16}]
  Gelu: {dtypes: [float, float16]}
  Gemm:
    dtypes: [float, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32, int64, uint32], values: large, outcome: wrong, note: off by 23}]
  GlobalAveragePool:
  GlobalLpPool: {static: true}
  GlobalMaxPool:
  Greater:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 1}]
  GreaterOrEqual:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 1}]
  GridSample: {ranks: [4]}
  GroupNormalization: {dtypes: [float, float16]}
  HammingWindow:
    - {opsets: [null, 28], choices: {output_datatype: [float, float16]}}
    - {opsets: [29, null], choices: {output_datatype: [float, float16]}, except: [{outcome: wrong, note: off by 0.007}]}
  HannWindow: {choices: {output_datatype: [float, float16]}}
  HardSigmoid:
  HardSwish:
  Hardmax: {dtypes: [float, float16]}
  Identity:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{values: containers}, {dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  If: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, string, bool, float16, uint32, uint64]}
  InstanceNormalization:
  IsInf:
  IsNaN: {dtypes: [float, float16]}
  LRN:
    dtypes: [float, float16]
    except:
      - {unless: {choices: {bias: [1.0]}}, outcome: wrong, note: off by 4.2e+03}
      - {choices: {size: [2]}, outcome: wrong, note: off by 0.39}
  LSTM:
    choices: {activations: [Relu, Sigmoid, Tanh]}
    except:
      - {present: [initial_c, initial_h]}
      - {present: [P], outcome: wrong, note: off by 0.16}
      - {choices: {input_forget: [1]}, outcome: wrong, note: off by 0.16}
  LayerNormalization:
    dtypes: {X: [float, float16]}
    except: [{ranks: {Scale: [1]}, unless: {bounds: {axis: {min: -1}}}}, {choices: {axis: [0, 1]}, ranks: {Scale: [1]}}]
  LeakyRelu: {dtypes: [float, float16]}
  Less:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 1}]
  LessOrEqual:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64, uint64], values: large, outcome: wrong, note: off by 1}]
  Log: {dtypes: [float, float16]}
  LogSoftmax: {dtypes: [float, float16]}
  Loop:
    dtypes: {v_initial: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
    except:
      - {unless: {bounds: {cond: {min: 1}}}, outcome: wrong, note: off by 1.8}
      - {dtypes: {v_initial: [int64]}, values: large, outcome: wrong, note: off by 3.3e+16}
  LpNormalization:
    except: [{ranks: [3], outcome: wrong, note: off by 0.00026}, {values: small, outcome: wrong, note: off by 0.018}]
  LpPool:
  MatMul:
    dtypes: [float, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32, int64], values: large, outcome: wrong, note: off by 24}]
  MatMulInteger: {except: [{absent: [a_zero_point], present: [b_zero_point]}]}
  Max:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.5e+16}]
  MaxPool:
    except:
      - {choices: {storage_order: [1]}, present: [Indices], outcome: wrong, note: 'the shape [1, 2, 4, 6] against [1, 2, 6, 4]'}
  MaxRoiPool: {static: true}
  MaxUnpool:
  Mean: {dtypes: [float, float16]}
  MeanVarianceNormalization:
    dtypes: [float, float16]
    except: [{unless: {choices: {epsilon: [1.0e-09]}}, outcome: wrong, note: off by 0.88}]
  Min:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Mish:
  Mod: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]}
  Mul:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 1.8e+17}]
  Multinomial:
  Neg:
    dtypes: [float, int8, int16, int32, int64, float16]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  NegativeLogLikelihoodLoss:
  NonMaxSuppression: {static: true}
  NonZero: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
  Not:
  OneHot: {except: [{dtypes: {values: [string]}, outcome: crash, note: Aborted}]}
  Or:
  PRelu:
    dtypes: [float, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32, int64], values: large, outcome: wrong, note: off by 18}]
  Pad:
    choices: {mode: [constant, edge, reflect]}
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except:
      - {unless: {constant: [constant_value]}, outcome: wrong, note: off by 1}
      - {dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}
  Pow: {dtypes: {Y: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]}}
  QLinearConv:
    except:
      - {constant: [x]}
      - {absent: [B], unless: {bounds: {group: {max: 1}}}}
      - {ranks: {w_scale: [1]}, outcome: wrong, note: off by 22}
  QLinearMatMul: {ranks: {b_scale: [0]}, except: [{ranks: {y: [0, 1]}}]}
  QuantizeLinear:
    bounds: {block_size: {max: 0}}
    dtypes: {y_zero_point: [uint8, int8, uint16, int16]}
    except: [{dtypes: {y_zero_point: [uint8]}, outcome: wrong, note: off by 1}]
  RMSNormalization: {except: [{dtypes: {scale: [float16, bfloat16], X: [float, bfloat16]}}]}
  RNN: {choices: {activations: [Relu, Sigmoid, Tanh]}}
  RandomNormal:
  RandomNormalLike: {except: [{ranks: [0], outcome: wrong, note: 'the shape [] against [1]'}]}
  RandomUniform: {choices: {dtype: [float]}}
  RandomUniformLike: {dtypes: {output: [float]}}
  Range: {dtypes: [float, int16, int32, int64, float16]}
  Reciprocal: {dtypes: [float, float16]}
  ReduceL1:
    dtypes: [float, int32, int64, float16, uint32, uint64]
    except: [{ranks: [0], choices: {noop_with_empty_axes: [1]}, outcome: wrong, note: off by 3.5}]
  ReduceL2: {dtypes: [float, int32, int64, float16, uint32, uint64]}
  ReduceLogSum:
    dtypes: [float, int32, int64, float16]
    note: not tested with uint32 or uint64
    except:
      - {dtypes: [int32, int64], outcome: wrong, note: off by 1}
      - {choices: {noop_with_empty_axes: [1]}, absent: [axes], outcome: wrong, note: off by 1.1}
  ReduceLogSumExp:
    dtypes: [float, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32, int64, uint32, uint64], outcome: wrong, note: off by 1}]
  ReduceMax:
    dtypes: [float, uint8, int8, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32, int64], values: large, outcome: wrong, note: off by 2}]
  ReduceMean: {dtypes: [float, int32, int64, float16, uint32, uint64]}
  ReduceMin:
    dtypes: [float, uint8, int8, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32, int64], values: large, outcome: wrong, note: off by 2}]
  ReduceProd: {dtypes: [float, int32, int64, float16, uint32, uint64]}
  ReduceSum:
    dtypes: [float, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int32], values: large, outcome: wrong, note: off by 15}]
  ReduceSumSquare: {dtypes: [float, int32, int64, float16, uint32, uint64]}
  Relu:
    dtypes: [float, int8, int16, int32, int64, float16]
    except: [{dtypes: [int32, int64], values: large, outcome: wrong, note: off by 2}]
  Reshape:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{constant: [data], values: empty}, {dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Resize:
    choices:
      coordinate_transformation_mode: [align_corners, asymmetric, half_pixel, pytorch_half_pixel, tf_half_pixel_for_nn]
    dtypes: {X: [float, uint8, int8, int32, int64, float16]}
    note: not tested with string or bool
    except:
      - {choices: {exclude_outside: [1]}, outcome: wrong, note: off by 1.9}
      - {choices: {antialias: [1]}, outcome: wrong, note: off by 0.53}
      - {dtypes: {X: [int32, int64]}, values: empty, outcome: wrong, note: off by 2}
      - {unless: {same_dtype: [X, scales]}, values: large, outcome: wrong, note: off by 2}
  ReverseSequence:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int32, int64], values: large, outcome: wrong, note: off by 2}]
  RoiAlign:
    static: true
    except:
      - {unless: {bounds: {sampling_ratio: {min: 1}}}, outcome: wrong, note: off by 0.34}
      - {choices: {mode: [max]}, outcome: wrong, note: off by 0.27}
  RotaryEmbedding: {dtypes: [float, float16]}
  Round:
  Scan:
    - opsets: [null, 8]
      absent: [sequence_lens]
      dtypes:
        initial_state_and_scan_inputs: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
      except:
        - {ranks: [1]}
        - {dtypes: {initial_state_and_scan_inputs: [int64]}, values: large, outcome: wrong, note: off by 3.4e+16}
    - opsets: [9, null]
      absent: [sequence_lens]
      dtypes:
        initial_state_and_scan_inputs: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
      except: [{dtypes: {initial_state_and_scan_inputs: [int64]}, values: large, outcome: wrong, note: off by 3.4e+16}]
  Scatter:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.4e+16}]
  ScatterElements:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    choices: {reduction: [add, max, min, mul, none]}
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.4e+16}]
  ScatterND:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    choices: {reduction: [add, max, min, mul, none]}
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.5e+16}]
  Selu:
  Shape: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
  Shrink: {except: [{dtypes: [uint32], values: offset, outcome: wrong, note: off by 1}]}
  Sigmoid: {dtypes: [float, float16]}
  Sign:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 2}]
  SimplifiedLayerNormalization:
    bounds: {axis: {max: -1}}
    except: [{unless: {bounds: {epsilon: {min: 0.01}}}, outcome: wrong, note: off by 0.48}]
  Sin:
  Sinh:
  Size: {dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]}
  Slice:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except:
      - {unless: {constant: [axes]}, outcome: crash, note: Segmentation fault}
      - {dtypes: [int64, uint32], values: large, outcome: wrong, note: 'the shape [1, 3, 2, 4, 3] against [1, 3, 2, 4, 1]'}
  Softmax: {dtypes: [float, float16]}
  SoftmaxCrossEntropyLoss: {dtypes: [float, float16]}
  Softplus:
  Softsign:
  SpaceToDepth:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except:
      - {choices: {mode: [CRD]}, outcome: wrong, note: off by 2.4}
      - {dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}
  Split:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Sqrt: {dtypes: [float, float16]}
  Squeeze:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Sub:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Sum: {dtypes: [float, float16]}
  Swish: {dtypes: [float, float16]}
  Tan:
  Tanh: {dtypes: [float, float16]}
  TensorScatter:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  ThresholdedRelu:
  Tile:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.5e+16}]
  TopK: {except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.5e+16}]}
  Transpose:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.5e+16}]
  Trilu:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
  Unsqueeze:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    constant: [axes]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.5e+16}]
  Upsample:
    dtypes: {X: [float, uint8, int8, int32, int64, float16]}
    except: [{dtypes: {X: [int32, int64]}, values: large, outcome: wrong, note: off by 2}]
  Where:
    dtypes: [float, uint8, int8, uint16, int16, int32, int64, bool, float16, uint32, uint64]
    except: [{dtypes: [int64], values: large, outcome: wrong, note: off by 3.6e+16}]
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
