format: 1
runtime: npu
version: "2.10"
evidence: measured
note: A made-up device.
opsets: {ai.onnx: [11, 18], ai.onnx.ml: 3}
ir_version: 8
local_functions: false
dtypes: [float, int64, bool]
max_rank: 5
static: false
operators:
  Add:
  Cast: {choices: {to: [float, int64]}}
  Concat: {max_inputs: 8, max_rank: 4}
  Conv:
    dtypes: [float, float16]
    ranks: [3, 4]
    bounds: {kernel_shape: [1, 7], pads: {below: kernel_shape}}
    constant: [W]
    note: Larger windows need the DSP.
  Gather: {dtypes: {indices: [int32]}, ranks: {indices: [0, 1]}, static: [data]}
  LRN: {bounds: {size: {min: 1, max: 9, step: 2}, alpha: {above: 0}}, static: true}
  MaxPool: {absent: [Indices], present: [strides]}
  Pow: {same_dtype: [X, Y]}
  Resize:
    - {opsets: [11, 17], choices: {mode: [nearest]}}
    - opsets: [18, null]
      except:
        - {choices: {antialias: [1]}, outcome: wrong, note: it is ignored, case: resize.onnxtxt}
  ai.onnx.ml/Scaler:
  com.microsoft/Gelu:
untested: [Det]
