# Made-up operators, one for each way in which a call can reach a kernel.

- func: add.Tensor(Tensor self, Tensor other) -> Tensor
  structured_delegate: add.out
  tags: core
- func: add_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)
  structured_delegate: add.out
- func: add.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch: {"CPU, MPS": add_out}
- func: add.Scalar(Tensor self, Scalar other) -> Tensor
  dispatch: {CompositeExplicitAutograd: add}
  autogen: add.Scalar_out

- func: _rank(Tensor self) -> Tensor
  dispatch: {CompositeExplicitAutograd: rank}
- func: _rank.values(Tensor self, *, Tensor(a!) values) -> Tensor(a!)
  dispatch: {CPU: rank_out}

- func: glance(Tensor(a) self) -> Tensor(a)
  dispatch: {"CPU, MPS": glance}
- func: glance_copy(Tensor self) -> Tensor
  dispatch: {CompositeExplicitAutogradNonFunctional: glance_copy}
  autogen: glance_copy.out

- func: dense(Tensor self, Tensor weight) -> Tensor

- func: solve(Tensor self) -> Tensor
  dispatch: {CPU: solve}
- func: solve_(Tensor(a!) self) -> Tensor(a!)
  dispatch: {CPU: solve_}
