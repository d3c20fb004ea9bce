#include "formats/png_file.hpp"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <exception>
#include <new>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "formats/codecs.hpp"

namespace clpipe::core {
namespace {

/// libpng's colour types for pixels of 1 to 4 channels.
constexpr std::array png_color_types = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                        PNG_COLOR_TYPE_RGB_ALPHA};
constexpr std::array png_channel_names = {"grey", "grey and alpha", "RGB", "RGB and alpha"};

/// libpng's state for one file. libpng reports errors by longjmp, and no exception may cross it.
class Png {
 public:
  enum class Direction : uint8_t { read, write };
  using Transfer = std::function<void(std::span<std::byte>)>;

  /// `transfer` fills or takes the file's next bytes. `fail` throws an error for libpng's message.
  Png(Direction direction, Transfer transfer, std::function<void(const char*)> fail)
      : reading_(direction == Direction::read), transfer_(std::move(transfer)), fail_(std::move(fail)) {
    const auto create = reading_ ? png_create_read_struct : png_create_write_struct;
    state = create(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(state);
    if (info == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    png_set_user_limits(state, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    if (reading_) {
      png_set_read_fn(state, this, on_transfer);
    } else {
      png_set_write_fn(state, this, on_transfer, [](png_structp) {});
    }
  }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { destroy(); }

  /// Makes calls to libpng. `calls` must hold nothing that has a destructor.
  void guarded(FunctionRef<void()> calls) {
    if (setjmp(png_jmpbuf(state)) == 0) {  // NOLINT(cert-err52-cpp)
      calls();
      return;
    }
    if (thrown_) std::rethrow_exception(thrown_);
    fail_(message_.data());
  }

  png_structp state = nullptr;
  png_infop info = nullptr;

 private:
  void destroy() {
    if (reading_) {
      png_destroy_read_struct(&state, &info, nullptr);
    } else {
      png_destroy_write_struct(&state, &info);
    }
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& kept = static_cast<Png*>(png_get_error_ptr(png))->message_;
    std::string_view(message).copy(kept.data(), kept.size() - 1);
    png_longjmp(png, 1);
  }

  static void on_transfer(png_structp png, png_bytep bytes, size_t size) {
    Png& self = *static_cast<Png*>(png_get_io_ptr(png));
    try {
      self.transfer_(std::as_writable_bytes(std::span(bytes, size)));
    } catch (...) {
      self.thrown_ = std::current_exception();
    }
    if (self.thrown_) png_longjmp(png, 1);
  }

  bool reading_;
  Transfer transfer_;
  std::function<void(const char*)> fail_;
  std::exception_ptr thrown_;
  std::array<char, 256> message_{};
};

/// Reads the header when it is made, and the pixels once, on demand.
class PngReader {
 public:
  explicit PngReader(const FileRequest& request)
      : request_(request),
        file_(request),
        png_(
            Png::Direction::read, [this](std::span<std::byte> bytes) { take(bytes); },
            [this](const char* why) { fail_file(request_, fmt::format("is a damaged PNG file: {}", why)); }) {
    if (file_.text({0, 4}) != "\x89PNG")
      fail_file(request, file_.size() == 0 ? "is empty" : "is not a PNG file");
    png_.guarded([&] {
      // Gamma, colour profiles and text are passed over unread: kernels get the stored values.
      png_set_keep_unknown_chunks(png_.state, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_crc_action(png_.state, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
      png_read_info(png_.state, png_.info);
    });
    shape_ = {png_get_image_height(png_.state, png_.info), png_get_image_width(png_.state, png_.info)};
    refuse_impossible_size();
  }

  const Shape& shape() const { return shape_; }
  Scalar scalar() const { return png_get_bit_depth(png_.state, png_.info) == 16 ? Scalar::u16 : Scalar::u8; }

  /// The pixels' channels, with a palette expanded, and a transparent colour as alpha.
  size_t channels() const {
    const int color = png_get_color_type(png_.state, png_.info);
    const bool alpha =
        (color & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png_.state, png_.info, PNG_INFO_tRNS) != 0;
    return ((color & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (alpha ? 1 : 0);
  }

  /// Writes pixels of `width` big-endian channels.
  void decode(size_t width, std::byte* out) {
    // libpng cannot go on after an error, so each further reader gets the same one.
    if (failure_) std::rethrow_exception(failure_);
    try {
      png_.guarded([&] { read_rows(width, reinterpret_cast<png_bytep>(out)); });
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  void take(std::span<std::byte> bytes) {
    if (bytes.size() > file_.size() - position_) fail_file(request_, "is cut short");
    file_.read({position_, position_ + bytes.size()}, bytes.data());
    position_ += bytes.size();
  }

  void refuse_impossible_size() const {
    constexpr size_t best_deflate_ratio = 1032;
    const size_t row = png_get_rowbytes(png_.state, png_.info);
    if (shape_[0] <= file_.size() * best_deflate_ratio / row) return;
    fail_file(request_, fmt::format("is cut short or damaged: it claims {} x {} pixels, which {} cannot hold",
                                    shape_[1], shape_[0], counted(file_.size(), "byte")));
  }

  void read_rows(size_t width, png_bytep out) {
    const size_t own = channels();
    const size_t row = shape_[1] * width * size_of(scalar());
    png_set_expand(png_.state);
    if (own < 3 && width >= 3) png_set_gray_to_rgb(png_.state);
    if (own % 2 == 1 && width % 2 == 0) png_set_add_alpha(png_.state, 0xffff, PNG_FILLER_AFTER);
    const int passes = png_set_interlace_handling(png_.state);
    png_read_update_info(png_.state, png_.info);
    if (png_get_rowbytes(png_.state, png_.info) != row)
      png_error(png_.state, "its channels are inconsistent");
    for (int pass = 0; pass < passes; ++pass) {
      for (size_t y = 0; y < shape_[0]; ++y) png_read_row(png_.state, out + y * row, nullptr);
    }
    png_read_end(png_.state, nullptr);
  }

  FileRequest request_;
  InputFile file_;
  size_t position_ = 0;
  Png png_;
  Shape shape_;
  std::exception_ptr failure_;
};

void require_every_channel(const FileRequest& request, const Type& type, const Type& own) {
  const size_t channels = own.width();
  const bool keeps_alpha = channels % 2 == 1 || type.width() % 2 == 0;
  if (!type.is_struct() && type.width() <= 4 && type.width() >= channels && keeps_alpha) return;
  fail_file(request,
            fmt::format("has {} ({}), which cannot be read as {}", counted(channels, "channel"),
                        png_channel_names[channels - 1], type.name()),
            {fmt::format("channels may be added, up to 4, but not dropped; the file's own type is {}",
                         own.name())});
}

}  // namespace

void require_png_can_hold(const std::filesystem::path& path, const Type& type, const Shape& shape) {
  const auto refuse = [&](const std::string& what, const char* note) {
    fail_input({}, fmt::format("cannot write {} to the PNG file '{}'", what, path.string()), {note});
  };
  if (type.is_struct() || type.width() > 4 || (type.scalar() != Scalar::u8 && type.scalar() != Scalar::u16)) {
    refuse(type.name(),
           "a PNG holds uchar or ushort, 1 to 4 wide; fill such a buffer first, or save as .npy");
  }
  if (shape.rank != 2 || shape.count() == 0 || std::max(shape[0], shape[1]) > PNG_UINT_31_MAX) {
    refuse("the shape " + shape.to_string(), "a PNG has the shape [height, width], and at least one pixel");
  }
}

StoredArray open_png(const FileRequest& request) {
  const auto reader = std::make_shared<PngReader>(request);
  const Type own(reader->scalar(), reader->channels());
  const Type type = request.type.value_or(own);
  require_every_channel(request, type, own);
  const Shape shape = request.shape.value_or(reader->shape());
  if (shape != reader->shape() && shape != Shape{reader->shape().count()}) {
    fail_file(request, fmt::format("has the shape {} (height, width), but {} is needed",
                                   reader->shape().to_string(), shape.to_string()));
  }
  const RecordLayout record = RecordLayout::of_lanes(own.scalar(), type.width(), true);
  return {type, shape, record,
          decoded_bytes(shape.count() * record.size,
                        [reader, width = type.width()](std::byte* out) { reader->decode(width, out); })};
}

void encode_png(const EncodeRequest& request) {
  require_png_can_hold(request.path, request.type, request.shape);
  const Type& type = request.type;
  Png png(
      Png::Direction::write, [&](std::span<std::byte> bytes) { request.out(bytes); },
      [&](const char* why) {
        fail_run({}, fmt::format("cannot write '{}': {}", request.path.string(), why));
      });
  png.guarded([&] {
    png_set_IHDR(png.state, png.info, request.shape[1], request.shape[0],
                 static_cast<int>(8 * size_of(type.scalar())), png_color_types[type.width() - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png.state, png.info);
  });
  const RecordLayout record = RecordLayout::of_lanes(type.scalar(), type.width(), true);
  std::vector<std::byte> row(request.shape[1] * record.size);
  size_t filled = 0;
  write_records(type, record, request.produce, [&](std::span<const std::byte> pixels) {
    while (!pixels.empty()) {
      const size_t taken = std::min(pixels.size(), row.size() - filled);
      std::copy_n(pixels.data(), taken, &row[filled]);
      pixels = pixels.subspan(taken);
      filled = (filled + taken) % row.size();
      if (filled == 0)
        png.guarded([&] { png_write_row(png.state, reinterpret_cast<png_bytep>(row.data())); });
    }
  });
  png.guarded([&] { png_write_end(png.state, nullptr); });
}

}  // namespace clpipe::core
