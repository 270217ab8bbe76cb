- op : blend (elementwise_blend)
  backward : blend_grad (elementwise_blend_grad)
  inputs :
    {layers : X, mask : Mask}
  outputs :
    out : Out
  attrs :
    axes : dim
  int_array :
    axes :
      data_type : int
      support_tensor : true
  scalar :
    bias :
      tensor_name : BiasTensor
  extra :
    attrs : [bool use_fast = false]

- op : chop (total)

- op : elsewhere
  inputs :
    x : X
