// Registers one operator through PyTorch's stable C interface, which compiles in a moment.
#include <torch/csrc/inductor/aoti_torch/c/shim.h>

static TorchLibraryHandle library;
static auto opened = aoti_torch_library_init_def("native", __FILE__, __LINE__, &library);
static auto defined = aoti_torch_library_def(library, "twice(Tensor x, int times=2) -> Tensor");
