- op : abs
  args : (Tensor x)
  output : Tensor
  kernel : {func : "abs_coo{sparse_coo -> sparse_coo}"}

- op : to_dense
  args : (Tensor x)
  output : Tensor
  kernel : {func : "coo_to_dense{sparse_coo -> dense}"}
