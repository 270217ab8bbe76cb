- func: npu::scale.out(Tensor self, float k, *, Tensor(a!) out) -> Tensor(a!)
  kernels:
    - {arg_meta: null, kernel_name: npu::scale_out}
