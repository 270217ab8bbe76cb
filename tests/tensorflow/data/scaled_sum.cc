#include "tensorflow/core/framework/op.h"

REGISTER_OP("ScaledSum")
    .Input("terms: N * T")
    .Output("total: T")
    .Attr("N: int >= 2")
    .Attr("T: {float, int32}")
    .Attr("scale: float = 0.25")
    .Doc(R"doc(
Adds tensors and scales the result.

terms: The tensors to add.
scale: What the sum is multiplied by.
)doc");
