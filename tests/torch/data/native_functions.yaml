# Made-up operators, in the layout of PyTorch's file.

- func: blend.Tensor(Tensor self, Tensor other, *, Scalar weight=0.5) -> Tensor
  structured_delegate: blend.out
  dispatch:
    SparseCPU, SparseCUDA: blend_sparse
  tags: [core, pointwise]

- func: blend_.Tensor(Tensor(a!) self, Tensor other, *, Scalar weight=0.5) -> Tensor(a!)
  structured_delegate: blend.out
  tags: pointwise

- func: blend.out(Tensor self, Tensor other, *, Scalar weight=0.5, Tensor(a!) out) -> Tensor(a!)
  structured: True
  ufunc_inner_loop:
    Generic: blend (All)
  dispatch:
    MPS: blend_out_mps

- func: shake_.from(Tensor(a!) self, int from, int? to, *, Generator? generator=None) -> Tensor(a!)
  dispatch:
    CPU: shake_from_
  autogen: shake.from, shake.from_out
  tags: nondeterministic_seeded

- func: pieces(Tensor(a -> *) self, SymInt[] sizes, int[2] step=1) -> Tensor(a)[]

- func: spread(Tensor?[] parts, str mode="a\"b", ScalarType? dtype=long) -> (Tensor low, Tensor high)
  dispatch:
    CUDA: spread_cuda
  autogen: spread.out

- func: _inner(Tensor self, Dimname dim) -> ()

- func: _soft(Tensor self) -> Tensor
  tags: core
