# Written by hand, with every key of format 1.
format: 1
runtime: npu
version: "2.1"
evidence: stated
note: From the vendor's table.
opsets: {ai.onnx: [11, 13], ai.onnx.ml: 2}
ir_version: 7
local_functions: false
dtypes: [float, int8, int64, bool]
max_rank: 5
static: false
folds_sizes: true
untested: [Erf]
x-small: &small {max_rank: 4}
operators:
  Add:
  Concat: {max_inputs: 8, static: true}
  Conv:
    dtypes: {W: [float], T: [float]}
    ranks: [4]
    bounds: {kernel_shape: [1, 7], pads: {below: kernel_shape}, group: {min: 1, max: 9, step: 2}}
    constant: [W, B]
    note: It runs on the DSP.
  Gather: {ranks: {indices: [1]}, static: [data]}
  HardSigmoid: {bounds: {alpha: {above: 0}}}
  MaxPool: {absent: [Indices], present: [strides]}
  Mul: *small
  Pow: {same_dtype: [X, Y], same_shape: [X, Y]}
  Resize:
    - opsets: [11, 12]
      choices: {mode: [nearest]}
    - opsets: [13, null]
      except:
        - {choices: {mode: [cubic]}, ranks: [5]}
        - {choices: {mode: [linear]}, unless: {constant: [scales]}, outcome: hang}
        - {values: large, outcome: wrong, note: it overflows, case: resize.onnxtxt}
  com.acme/Snap: {choices: {way: [up]}}
