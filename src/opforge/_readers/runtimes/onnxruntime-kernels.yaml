# What the CPU kernels of ONNX Runtime refuse, though its registry does not say so.
# Each entry narrows the kernels of the installed release. A test holds each against that release.
format: 1
runtime: onnxruntime
evidence: measured
operators:
  AveragePool: &pool
    bounds: {pads: {below: kernel_shape}}
    except: &above_3d {ranks: [6, 7, 8]}
  GlobalAveragePool: {except: *above_3d}
  GlobalLpPool: {except: *above_3d}
  GlobalMaxPool: {except: *above_3d}
  GridSample:
    except:
      - {ranks: [3, 6, 7, 8]}
      - {ranks: [5], choices: {mode: [cubic]}}
  GRU: &gated
    choices: {layout: [0]}
    bounds: {clip: {above: 0}}
    except: {dtypes: [double]}
  LpPool: *pool
  LRN:
    bounds: {size: {min: 1, step: 2}, alpha: {above: 0}, beta: {above: 0}}
    except: {ranks: [3, 5, 6, 7, 8]}
  LSTM: *gated
  MaxPool: *pool
  RMSNormalization:
    same_dtype: [X, scale]
  RNN:
    choices: {layout: [0]}
  ScatterElements:
    except: {dtypes: [float16], choices: {reduction: [add, mul]}}
  ScatterND:
    except: {dtypes: [float16], choices: {reduction: [add, mul, min, max]}}
