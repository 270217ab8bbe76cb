- func: _soft(Tensor self) -> Tensor
  tags: core

- func: blend.Tensor(Tensor self, Tensor other, *, Scalar weight=0.5) -> Tensor
  structured_delegate: blend.out
  dispatch:
    SparseCPU, SparseCUDA: blend_sparse
  tags: [core, pointwise]

- func: blend.out(Tensor self, Tensor other, *, Scalar weight=0.5, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU, CUDA, MPS: blend_out

- func: _hidden(Tensor self) -> Tensor
