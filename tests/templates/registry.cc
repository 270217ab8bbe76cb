// For each model's file: checks it and infers its shapes with onnx's own functions, and saves it
// again with its last node's body. It prints `ok`, or onnx's error on one line.
#include <onnx/checker.h>

#include <fstream>
#include <iostream>

#include "ops/onnx_registry.h"

static void save(const onnx::ModelProto& model, const std::string& path) {
  std::ofstream(path, std::ios::binary) << model.SerializeAsString();
}

// The schema's function for the model's last node, as a function of the model.
static void add_function(onnx::ModelProto& model) {
  const onnx::NodeProto& node = *model.graph().node().rbegin();
  const int opset = static_cast<int>(model.opset_import().rbegin()->version());
  const onnx::OpSchema& schema = *onnx::OpSchemaRegistry::Schema(node.op_type(), opset, node.domain());
  if (schema.HasFunction()) *model.add_functions() = *schema.GetFunction();
  if (schema.HasContextDependentFunction()) {
    schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(node), *model.add_functions());
  }
  for (const auto& [name, attribute] : schema.attributes()) {
    if (model.functions_size() == 0 || !attribute.default_value.has_type()) continue;
    auto& names = *model.mutable_functions(0)->mutable_attribute();
    names.erase(std::find(names.begin(), names.end(), name));
    *model.mutable_functions(0)->add_attribute_proto() = attribute.default_value;
  }
}

int main(int count, char** paths) {
  ops::register_operators();
  ops::register_operators();
  for (int at = 1; at < count; ++at) {
    std::ifstream file(paths[at], std::ios::binary);
    onnx::ModelProto model;
    if (!model.ParseFromString(std::string(std::istreambuf_iterator<char>(file), {}))) return 1;
    try {
      onnx::checker::check_model(model);
      const onnx::ShapeInferenceOptions strict(true, 1, false);
      onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(), strict);
      add_function(model);
      save(model, paths[at]);
      std::cout << "ok\n";
    } catch (const std::exception& error) {
      std::string message = error.what();
      std::replace(message.begin(), message.end(), '\n', ' ');
      std::cout << message << '\n';
    }
  }
}
