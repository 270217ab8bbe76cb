// Reads two OpLists in text. For each pair of ops it prints 1 where TensorFlow accepts the change,
// 0 where it does not, and - where either op could not be registered at all.
#include <cstdio>
#include <fstream>
#include <iterator>

#include "tensorflow/core/framework/op_def_util.h"

bool Read(const char* path, tensorflow::OpList* ops) {
  std::ifstream file(path);
  std::string text(std::istreambuf_iterator<char>(file), {});
  return google::protobuf::TextFormat::ParseFromString(text, ops);
}

int main(int, char** arguments) {
  tensorflow::OpList before, after;
  if (!Read(arguments[1], &before) || !Read(arguments[2], &after)) return 1;
  for (int i = 0; i < before.op_size(); ++i) {
    const auto &was = before.op(i), &now = after.op(i);
    bool valid = tensorflow::ValidateOpDef(was).ok() && tensorflow::ValidateOpDef(now).ok();
    bool fits = valid && tensorflow::OpDefCompatible(was, now).ok() &&
                tensorflow::OpDefAttrDefaultsUnchanged(was, now).ok();
    std::puts(!valid ? "-" : fits ? "1" : "0");
  }
}
