#include "program/record.hpp"

#include "base/wire.hpp"

namespace clpipe::core {

void fields(auto& visit, Parameter& parameter) {
  std::string type = parameter.type ? parameter.type->name() : "";
  visit("type", type);
  parameter.type = Type::builtin(type);
  visit("name", parameter.name);
  visit("form", parameter.form);
  visit("type_name", parameter.type_name);
  visit("size", parameter.size);
  visit("access", parameter.access);
  visit("is_restrict", parameter.is_restrict);
  visit("is_atomic", parameter.is_atomic);
  visit("image_rank", parameter.image_rank);
  visit("image_kind", parameter.image_kind);
}

void fields(auto& visit, Signature& signature) {
  visit("name", signature.name);
  visit("parameters", signature.parameters);
  visit("required_local", signature.required_local);
}

void fields(auto& visit, ProgramRecord& record) {
  visit("signatures", record.signatures);
  visit("log", record.log);
  visit("binary", record.binary);
}

std::string encode_record(ProgramRecord record) {
  std::string bytes;
  Packer packer(bytes);
  fields(packer, record);
  return bytes;
}

std::optional<ProgramRecord> decode_record(std::string_view bytes) {
  return try_unpack<ProgramRecord>(bytes);
}

}  // namespace clpipe::core
