#include <algorithm>
#include <array>
#include <vector>

#include "formats/data_file.hpp"
#include "fuzz/targets.hpp"
#include "support/scratch.hpp"

namespace clpipe::core {
namespace {

void fuzz_data_file(std::string_view input, FileFormat format, const char* name) {
  if (input.empty()) return;
  static const Scratch scratch;
  static const std::array<std::optional<Type>, 8> types = {
      Type(Scalar::f32),    std::nullopt,
      Type(Scalar::f64),    Type(Scalar::u8),
      Type(Scalar::i64),    Type(Scalar::f16, 3),
      Type(Scalar::u64, 2), Type::make_struct("S", {{"x", Type(Scalar::f32)}, {"k", Type(Scalar::i16), 2}})};
  static const std::array<std::optional<Shape>, 4> shapes = {std::nullopt, Shape{4}, Shape{2, 3}, Shape{0}};
  const auto choice = static_cast<unsigned char>(input.back());
  input.remove_suffix(1);

  const FileRequest request{scratch.write(name, input), format, types[choice % types.size()],
                            shapes[choice / types.size() % shapes.size()]};
  Diagnostics diagnostics;
  diagnostics.attempt([&] {
    const std::unique_ptr<DataFile> file = open_data_file(request);
    const uint64_t count = file->shape().count();
    const size_t size = file->type().size();
    expect(count <= input.size(), "a file holds more elements than bytes");
    std::vector<std::byte> whole(count * size + 1);
    std::vector<std::byte> halves(whole.size(), std::byte{0xff});
    halves.back() = {};
    file->read({0, count}, whole.data());
    file->read({0, count / 2}, halves.data());
    file->read({count / 2, count}, halves.data() + count / 2 * size);
    expect(whole == halves, "a file reads differently in parts");
  });
  check_messages(diagnostics);
}

}  // namespace

void fuzz_npy(std::string_view input) { fuzz_data_file(input, FileFormat::npy, "data.npy"); }
void fuzz_table(std::string_view input) { fuzz_data_file(input, FileFormat::table, "data.csv"); }

}  // namespace clpipe::core
