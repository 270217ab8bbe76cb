runtime: lite
extends: npu.yaml
without: [Resize, com.acme]
dtypes: [float]
operators:
  Conv: {bounds: {kernel_shape: [1, 3]}}
