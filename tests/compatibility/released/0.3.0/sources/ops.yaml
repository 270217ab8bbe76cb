- op : flip
  args : (Tensor x, int[] axis)
  output : Tensor(out)
