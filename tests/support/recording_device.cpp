#include "support/recording_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <new>
#include <stdexcept>
#include <utility>
#include <variant>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

using Touch = RecordingDevice::Touch;
using CommandKind = RecordingDevice::Command::Kind;

void require_of_caller(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(fmt::format("the recording device was misused: {}", rule));
}

}  // namespace

struct FakeStorage {
  size_t id = 0;
  std::shared_ptr<std::byte> bytes;
  bool is_shared = false;
  bool is_image = false;
  bool is_mapped = false;
};

struct FakeView {
  std::shared_ptr<FakeStorage> storage;
  Range range;
  bool is_part = false;

  Range whole() const { return {0, range.size()}; }
  Touch touch(Range bytes) const {
    return {storage->id, {range.begin + bytes.begin, range.begin + bytes.end}};
  }
  std::span<std::byte> at(Range bytes) const {
    require_of_caller(bytes.begin <= bytes.end && whole().contains(bytes), "a range is outside its buffer");
    require_of_caller(!storage->is_mapped, "a command uses a mapped buffer");
    return {storage->bytes.get() + range.begin + bytes.begin, bytes.size()};
  }
};

namespace {

struct FakeBuffer final : Buffer {
  explicit FakeBuffer(FakeView made) : view(std::move(made)) {}

  FakeView view;
};

FakeView& view_of(Buffer& buffer) { return dynamic_cast<FakeBuffer&>(buffer).view; }

/// Not zeros, which code might come to rely on.
std::shared_ptr<std::byte> fresh_bytes(size_t size) {
  static constexpr std::align_val_t alignment{128};
  std::shared_ptr<std::byte> bytes(static_cast<std::byte*>(::operator new(size, alignment)),
                                   [](std::byte* held) { ::operator delete(held, alignment); });
  std::memset(bytes.get(), 0xcd, size);
  return bytes;
}

Parameter parameter_from(std::string_view text) {
  using Form = Parameter::Form;
  const size_t gap = text.find_last_of(" *");
  Parameter parameter{.name = std::string(text.substr(gap + 1))};
  if (text.find('*') != std::string_view::npos) parameter.form = Form::global_pointer;
  std::string words(text.substr(0, gap));
  std::ranges::replace(words, '*', ' ');
  for (std::string_view word : split(words, ' ')) {
    if (word.starts_with("__")) word.remove_prefix(2);
    if (word == "const" || word == "constant" || word == "read_only") {
      if (word != "const" || parameter.form != Form::value) parameter.access = Access::read;
      if (word == "constant") parameter.form = Form::constant_pointer;
    } else if (word == "local") {
      parameter.form = Form::local_pointer;
    } else if (word == "restrict") {
      parameter.is_restrict = true;
    } else if (!word.empty() && word != "global" && word != "write_only") {
      parameter.type_name = word;
    }
  }
  if (parameter.type_name == "sampler_t") parameter.form = Form::sampler;
  if (parameter.type_name.starts_with("image")) {
    parameter.form = Form::image;
    parameter.image_rank = parameter.type_name.at(5) - '0';
  }
  parameter.type = Type::builtin(parameter.type_name);
  parameter.size = parameter.type ? parameter.type->size() : 0;
  return parameter;
}

}  // namespace

class RecordingDevice::FakeEvent final : public Event {
 public:
  FakeEvent(RecordingDevice& device, size_t queue, size_t command, bool timed)
      : device_(device), queue_(queue), command_(command), timed_(timed) {}

  size_t command() const { return command_; }
  size_t queue() const { return queue_; }

  void wait() override {
    device_.count_call("wait for an event");
    device_.log.push_back({.kind = CommandKind::host_wait, .queue = queue_, .awaited = command_});
    device_.run_through(queue_, command_);
  }

  /// Each command takes a microsecond, in the order of the log.
  Times times() const override {
    device_.count_call("ask for times");
    require_of_caller(timed_, "times are asked of a queue that is not timed");
    require_of_caller(device_.has_run(queue_, command_),
                      "times are asked of a command that has not finished");
    return {1000 * (command_ + 1), 1000 * (command_ + 2)};
  }

 private:
  RecordingDevice& device_;
  size_t queue_;
  size_t command_;
  bool timed_;
};

class RecordingDevice::FakeKernel final : public Kernel {
 public:
  FakeKernel(RecordingDevice& device, Entry entry)
      : device_(device), entry_(std::move(entry)), last_(entry_.signature.parameters.size()) {}
  size_t max_work_group_size() const override { return device_.settings.max_work_group_size; }
  size_t own_local_memory() const override { return 0; }

  /// The launch as it is logged, and its work, which keeps the arguments as they are now.
  std::pair<Command, std::function<void()>> prepare(const core::Launch& given) {
    Command command{.kind = CommandKind::launch, .kernel = entry_.signature.name};
    Launch launch{.size = given.size};
    std::vector<std::shared_ptr<void>> kept;
    require_of_caller(given.arguments.size() == last_.size(), "an argument is not set");
    for (size_t k = 0; k < last_.size(); ++k) {
      if (std::exchange(last_[k], given.arguments[k]) != given.arguments[k]) ++device_.counts.arguments_set;
      const auto* memory = std::get_if<core::Launch::Memory>(&given.arguments[k]);
      if (memory == nullptr || memory->buffer == nullptr) {
        const auto copy = std::make_shared<std::vector<std::byte>>(
            bytes_of(given.arguments[k], entry_.signature.parameters[k]));
        launch.arguments.emplace_back(*copy);
        kept.push_back(copy);
        continue;
      }
      const FakeView* view = &view_of(*memory->buffer);
      launch.arguments.push_back(view->at(view->whole()));
      kept.push_back(view->storage);
      command.reads.push_back(view->touch(view->whole()));
      if (entry_.signature.parameters[k].access != Access::read)
        command.writes.push_back(command.reads.back());
    }
    return {std::move(command), [body = entry_.body, launch, kept] {
              if (body) body(launch);
            }};
  }

 private:
  static std::vector<std::byte> bytes_of(const core::Launch::Argument& argument, const Parameter& parameter) {
    if (const auto* local = std::get_if<core::Launch::Local>(&argument)) {
      require_of_caller(local->bytes > 0, "local memory has no size");
      return std::vector<std::byte>(local->bytes);
    }
    const auto* value = std::get_if<core::Launch::Value>(&argument);
    if (value == nullptr) return {};
    require_of_caller(parameter.form == Parameter::Form::value && parameter.size == value->size(),
                      "a value does not have its parameter's size");
    return *value;
  }

  RecordingDevice& device_;
  Entry entry_;
  std::vector<core::Launch::Argument> last_;
};

class RecordingDevice::FakeProgram final : public Program {
 public:
  explicit FakeProgram(RecordingDevice& device) : device_(device) {}

  std::vector<Signature> signatures() const override {
    std::vector<Signature> all;
    for (const auto& [name, entry] : device_.kernels_) all.push_back(entry.signature);
    return all;
  }
  std::unique_ptr<Kernel> make_kernel(const std::string& name) override {
    device_.count_call("make a kernel");
    return std::make_unique<FakeKernel>(device_, device_.kernels_.at(name));
  }
  std::string binary() const override { return "a recorded program"; }
  bool has_variables() const override { return device_.programs_have_variables || device_.counts_constants; }
  /// It knows nothing of types, so structs are compared by size alone.
  std::vector<uint64_t> evaluate(const std::string& /*name*/, size_t count) override {
    device_.count_call("ask about types");
    return std::vector<uint64_t>(count);
  }

 private:
  RecordingDevice& device_;
};

class RecordingDevice::FakeQueue final : public Queue {
 public:
  FakeQueue(RecordingDevice& device, bool timed)
      : device_(device), id_(device.pending_.size()), timed_(timed) {
    device.pending_.emplace_back();
  }

  void launch(const core::Launch& launch, Token* done) override {
    const LaunchSize& size = launch.size;
    device_.count_call("launch");
    for (size_t axis = 0; axis < size.rank; ++axis) {
      const bool divides =
          size.local[0] == 0 || (size.local[axis] > 0 && size.global[axis] % size.local[axis] == 0);
      require_of_caller(size.global[axis] > 0 && divides, "a launch's sizes do not fit");
    }
    auto [command, work] = dynamic_cast<FakeKernel&>(*launch.kernel).prepare(launch);
    add(std::move(command), done, std::move(work));
  }

  void fill(Buffer& buffer, Range bytes, std::span<const std::byte> pattern, Token* done) override {
    device_.count_call("fill");
    const size_t step = pattern.size();
    require_of_caller(
        std::has_single_bit(step) && step <= 128 && bytes.begin % step == 0 && bytes.end % step == 0,
        "a fill's pattern does not fit");
    const FakeView& view = plain_view_of(buffer);
    const std::span<std::byte> target = view.at(bytes);
    add({.kind = CommandKind::fill, .writes = {view.touch(bytes)}}, done,
        [target, kept = view.storage, copy = std::vector(pattern.begin(), pattern.end())] {
          for (size_t at = 0; at < target.size(); at += copy.size()) std::ranges::copy(copy, &target[at]);
        });
  }

  void copy(Buffer& from, Buffer& to, const CopyShape& shape, Token* done) override {
    device_.count_call("copy");
    const FakeView& source = plain_view_of(from);
    const FakeView& target = plain_view_of(to);
    require_of_caller(&source != &target || shape.rows < 2 || shape.from_pitch == shape.to_pitch,
                      "a copy within one buffer has two pitches");
    Command command{.kind = CommandKind::copy};
    std::vector<std::pair<std::span<std::byte>, std::span<std::byte>>> rows;
    for (size_t row = 0; row < shape.rows; ++row) {
      const size_t read_at = shape.from_offset + row * shape.from_pitch;
      const size_t write_at = shape.to_offset + row * shape.to_pitch;
      const Range read{read_at, read_at + shape.bytes};
      const Range written{write_at, write_at + shape.bytes};
      command.reads.push_back(source.touch(read));
      command.writes.push_back(target.touch(written));
      require_of_caller(!command.reads.back().overlaps(command.writes.back()), "a copy overlaps itself");
      rows.emplace_back(source.at(read), target.at(written));
    }
    add(std::move(command), done, [rows, kept = std::pair(source.storage, target.storage)] {
      for (const auto& [read, written] : rows) std::ranges::copy(read, written.begin());
    });
  }

  void write(Buffer& buffer, Range bytes, size_t unit,
             FunctionRef<void(size_t, std::span<std::byte>)> produce, Token* done) override {
    device_.count_call("write");
    const FakeView& view = view_of(buffer);
    const std::span<std::byte> target = view.at(bytes);
    std::vector<std::byte> staged(bytes.size(), std::byte{0xcd});
    in_chunks(view, bytes, unit, staged, produce);
    ++device_.counts.uploads;
    device_.counts.bytes_uploaded += bytes.size();
    add({.kind = CommandKind::write, .writes = {view.touch(bytes)}}, done,
        [target, kept = view.storage, staged = std::move(staged)] {
          std::ranges::copy(staged, target.begin());
        });
  }

  void read(Buffer& buffer, Range bytes, size_t unit,
            FunctionRef<void(size_t, std::span<const std::byte>)> consume, Token* done) override {
    device_.count_call("read");
    const FakeView& view = view_of(buffer);
    if (!bytes.empty()) run_all();
    in_chunks(view, bytes, unit, view.at(bytes), consume);
    ++device_.counts.downloads;
    device_.counts.bytes_downloaded += bytes.size();
    add({.kind = CommandKind::read, .reads = {view.touch(bytes)}}, done);
    if (!bytes.empty()) run_all();
  }

  void read_and_finish(std::span<const Download> downloads) override {
    device_.count_call("read and finish");
    run_all();
    Command command{.kind = CommandKind::read};
    for (const Download& each : downloads) {
      const FakeView& view = plain_view_of(*each.from);
      const Range bytes{each.offset, each.offset + each.to.size()};
      command.reads.push_back(view.touch(bytes));
      if (view.at(bytes).data() == each.to.data()) continue;
      std::ranges::copy(view.at(bytes), each.to.begin());
      device_.counts.bytes_downloaded += bytes.size();
    }
    ++device_.counts.downloads;
    add(std::move(command), nullptr);
  }

  void map(Buffer& shared) override { set_mapped(shared, CommandKind::map); }
  void unmap(Buffer& shared) override { set_mapped(shared, CommandKind::unmap); }

  Token record() override {
    device_.count_call("record");
    Token token;
    add({.kind = CommandKind::record}, &token);
    return token;
  }
  void wait(const Token& token) override {
    device_.count_call("wait");
    const auto& event = dynamic_cast<FakeEvent&>(*token);
    add({.kind = CommandKind::wait, .awaited = event.command()}, nullptr,
        [&device = device_, queue = event.queue(), command = event.command()] {
          device.run_through(queue, command);
        });
  }
  void flush() override {
    device_.count_call("flush");
    add({.kind = CommandKind::flush}, nullptr);
  }
  void finish() override {
    device_.count_call("finish");
    add({.kind = CommandKind::finish}, nullptr);
    run_all();
  }

 private:
  static const FakeView& plain_view_of(Buffer& buffer) {
    require_of_caller(!view_of(buffer).storage->is_image, "an image is filled or copied");
    return view_of(buffer);
  }

  void run_all() { device_.run_through(id_, device_.log.size()); }

  void add(Command command, Token* done, std::function<void()> work = {}) {
    device_.pending_[id_].push_back({device_.log.size(), std::move(work)});
    command.queue = id_;
    command.made_event = done != nullptr;
    if (done != nullptr) *done = std::make_shared<FakeEvent>(device_, id_, device_.log.size(), timed_);
    device_.log.push_back(std::move(command));
  }

  void in_chunks(const FakeView& view, Range bytes, size_t unit, std::span<std::byte> all,
                 FunctionRef<void(size_t, std::span<std::byte>)> visit) const {
    const bool is_image = view.storage->is_image;
    require_of_caller(!is_image || bytes == view.whole(), "part of an image is moved");
    const size_t step = is_image ? all.size() : std::max<size_t>(device_.chunk_bytes / unit, 1) * unit;
    for (size_t at = 0; at < all.size(); at += step)
      visit(at, all.subspan(at, std::min(step, all.size() - at)));
  }

  void set_mapped(Buffer& shared, CommandKind kind) {
    device_.count_call(kind == CommandKind::map ? "map" : "unmap");
    const FakeView& view = view_of(shared);
    require_of_caller(view.storage->is_shared && !view.is_part, "a buffer that is not shared is mapped");
    view.storage->is_mapped = kind == CommandKind::map;
    add({.kind = kind, .writes = {view.touch(view.whole())}}, nullptr);
    if (kind == CommandKind::map) run_all();
  }

  RecordingDevice& device_;
  size_t id_;
  bool timed_;
};

RecordingDevice::RecordingDevice()
    : settings{.name = "recording device",
               .platform = "clpipe's tests",
               .compute_units = 4,
               .max_work_group_size = 1024,
               .max_work_item_sizes = {1024, 1024, 64},
               .local_memory = uint64_t{64} << 10,
               .global_memory = uint64_t{4} << 30,
               .constant_memory = uint64_t{64} << 10,
               .max_allocation = uint64_t{1} << 30,
               .alignment = 16,
               .images = true,
               .extensions = {"cl_khr_fp64"}},
      compiler_settings{.identity = "recording device"} {}

void RecordingDevice::add_kernel(Signature signature, Body body) {
  compiler_settings.identity += "\n" + signature.to_string();
  const std::string name = signature.name;
  kernels_[name] = {std::move(signature), std::move(body)};
}

void RecordingDevice::add_kernel(std::string_view signature, Body body) {
  const size_t open = signature.find('(');
  Signature parsed{.name = std::string(trim(signature.substr(0, open)))};
  for (const std::string_view part :
       split(signature.substr(open + 1, signature.rfind(')') - open - 1), ',')) {
    if (!trim(part).empty()) parsed.parameters.push_back(parameter_from(trim(part)));
  }
  add_kernel(std::move(parsed), std::move(body));
}

void RecordingDevice::count_call(std::string_view name) {
  if (++counts.calls != failing_call) return;
  throw Error(Fault::driver,
              {.message = fmt::format("call {}, to {}, failed as planned", counts.calls, name)});
}

bool RecordingDevice::has_run(size_t queue, size_t command) const {
  return pending_[queue].empty() || pending_[queue].front().command > command;
}

void RecordingDevice::run_through(size_t queue, size_t command) {
  while (!has_run(queue, command)) {
    const Pending next = std::move(pending_[queue].front());
    pending_[queue].pop_front();
    if (next.work) next.work();
  }
}

std::unique_ptr<Queue> RecordingDevice::make_queue(bool timed) {
  count_call("make a queue");
  return std::make_unique<FakeQueue>(*this, timed);
}

std::unique_ptr<Buffer> RecordingDevice::make_buffer(size_t bytes) {
  auto buffer = make_shared_buffer(fresh_bytes(bytes), bytes);
  view_of(*buffer).storage->is_shared = false;
  return buffer;
}

std::unique_ptr<Buffer> RecordingDevice::make_buffer_from(std::span<const std::byte> contents) {
  auto buffer = make_buffer(contents.size());
  std::ranges::copy(contents, view_of(*buffer).at({0, contents.size()}).begin());
  return buffer;
}

std::unique_ptr<Buffer> RecordingDevice::make_shared_buffer(std::shared_ptr<std::byte> memory, size_t bytes) {
  count_call("make a buffer");
  require_of_caller(bytes > 0 && bytes <= settings.max_allocation, "a buffer is empty or too large");
  auto storage = std::make_shared<FakeStorage>(FakeStorage{buffers_made_++, std::move(memory), true});
  return std::make_unique<FakeBuffer>(FakeView{std::move(storage), {0, bytes}});
}

std::unique_ptr<Buffer> RecordingDevice::make_part(Buffer& whole, Range bytes) {
  count_call("make a part");
  const FakeView& view = view_of(whole);
  require_of_caller(!view.is_part && !view.storage->is_image, "a part is made of a part or of an image");
  require_of_caller(!bytes.empty() && view.whole().contains(bytes) && bytes.begin % settings.alignment == 0,
                    "a part is empty, misaligned or outside its buffer");
  return std::make_unique<FakeBuffer>(FakeView{view.storage, bytes, true});
}

std::unique_ptr<Buffer> RecordingDevice::make_image(const ImageFormat& format) {
  if (!settings.images) fail_run({}, "this device has no images");
  auto image = make_buffer(format.shape.count() * format.type.size());
  view_of(*image).storage->is_image = true;
  return image;
}

std::unique_ptr<Sampler> RecordingDevice::make_sampler(const SamplerMode& /*mode*/) {
  count_call("make a sampler");
  return std::make_unique<Sampler>();
}

BuildOutcome RecordingDevice::build(ProgramForm form, std::string_view /*bytes*/,
                                    const std::string& options) {
  count_call("build");
  const bool is_binary = form == ProgramForm::binary;
  ++(is_binary ? counts.binary_builds : counts.source_builds);
  BuildOutcome outcome{.log = is_binary ? "" : build_log};
  const bool is_too_old = programs_have_variables && options.find("-cl-std=CL1.2") != std::string::npos;
  if (is_binary ? takes_binaries : !builds_fail && !is_too_old)
    outcome.program = std::make_unique<FakeProgram>(*this);
  return outcome;
}

}  // namespace clpipe::core
