#include "program/record.hpp"

#include "base/wire.hpp"

namespace clpipe::core {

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
