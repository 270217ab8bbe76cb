# A made-up registry in the form of Paddle's ops.yaml.

- op : blend
  args : (Tensor[] layers, float gain = 0.1f, Tensor mask, IntArray axes = {},
    Scalar(double) bias=1e-8, str mode = "a, b", DataType dtype = DataType::FLOAT16, Place place = CPUPlace())
  output : Tensor (out), Tensor(scratch), Tensor[](parts){layers.size()}
  kernel :
    func : blend
    data_type : layers
  optional : mask, parts
  intermediate : scratch
  inplace : (mask -> out)
  traits : first
  traits : second

- op : chop
  args : (Tensor x, int num)
  output : Tensor[]{num * 2}

- op : total
  args : (Tensor x)
  output : Tensor
