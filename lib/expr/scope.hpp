#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/source.hpp"
#include "data/number.hpp"
#include "data/region.hpp"
#include "data/type.hpp"

namespace clpipe::core {

struct VariableSymbol {
  size_t slot = 0;
  Kind kind = Kind::integer;
};

struct BufferSymbol {
  /// Stands for the name, whichever storage is behind it.
  size_t id = 0;
  std::string name;
  Type type;
  Shape shape;
};

struct TextSymbol {
  std::string text;
  /// What the text is relative to, if it is used as a path.
  std::filesystem::path folder;
};

/// A family of buffers `u`. Its members are found under the names `u[0]`, `u[1]` and so on.
struct FamilySymbol {
  size_t count = 0;
};

using Symbol = std::variant<Number, VariableSymbol, BufferSymbol, TextSymbol, FamilySymbol>;

/// What names mean while an expression is compiled. Any call may throw Error or Unresolved.
class Scope {
 public:
  virtual ~Scope() = default;

  /// A declared name, an extension of the device, `seed`, or a text of the device such as `device.name`.
  virtual std::optional<Symbol> find(std::string_view name, const Location& where) = 0;
  /// A declared or built-in type.
  virtual std::optional<Type> find_type(std::string_view name, const Location& where) = 0;
  /// `device.NAME`. An unknown one is an error.
  virtual Number device_fact(std::string_view name, const Location& where) = 0;
  /// Every declared name and type, to suggest one.
  virtual std::vector<std::string> names() const = 0;
  virtual void warn(const Location& where, std::string message, std::vector<std::string> notes) = 0;

  /// Whether what is being compiled is known never to run. It may then name a member that a family lacks.
  virtual bool is_unreachable() const { return false; }

  // With these, a division that drops a remainder warns although its result reaches a real only through a
  // name.
  static constexpr size_t no_origin = 0;
  /// Stands for the formulas behind a name that `find` has just given as a number or a variable.
  virtual size_t origin_of(std::string_view /*name*/) { return no_origin; }
  virtual void use_as_real(size_t /*origin*/) {}
};

/// A buffer's contents now, or `initial(...)`.
struct BufferRef {
  size_t id = 0;
  bool initial = false;

  bool operator==(const BufferRef&) const = default;
};

/// Hears when a formula's value comes to rest on memory that nothing wrote. `element` is the element of an
/// element formula that is being evaluated; without it, the whole evaluation is meant.
class UnwrittenListener {
 public:
  virtual ~UnwrittenListener() = default;

  /// Whether `on_load` should be called for this buffer. That makes reading it slow.
  virtual bool watches(BufferRef buffer) = 0;
  /// The formula reads element `index` of a watched buffer. Returns whether that rests on unwritten memory.
  virtual bool on_load(BufferRef buffer, size_t index, std::optional<size_t> element) = 0;
  /// A comparison or `isinf` has turned an unwritten real into an ordinary boolean.
  virtual void on_test(const Location& where, std::optional<size_t> element) = 0;
};

class PythonCaller;

/// What names hold while a formula is evaluated. Calls may come from any thread, but one at a time.
class Context {
 public:
  virtual ~Context() = default;

  /// Reading one that is not set is an error.
  virtual Number variable(size_t slot, const Location& where) = 0;
  /// The address of the buffer's element 0, with at least `elements` up to date. It may cost a transfer,
  /// so ask for no more than is needed. It stays good until the evaluation ends.
  virtual const std::byte* read(BufferRef buffer, Range elements) = 0;
  virtual void warn(const Location& where, std::string message, std::vector<std::string> notes) = 0;

  /// The value that an integer of this type has in the buffer until something writes it, if there is one.
  virtual std::optional<Number> integer_poison(BufferRef /*buffer*/, Scalar /*scalar*/) {
    return std::nullopt;
  }
  virtual UnwrittenListener* unwritten_listener() { return nullptr; }
  /// Where the data of the file that a pipeline names is to be found.
  virtual std::filesystem::path file_to_read(std::filesystem::path path) { return path; }
  /// Null where no reference may run, as under `clpipe check`.
  virtual PythonCaller* python() { return nullptr; }
  /// Called often during a long evaluation, from several threads at once. It ends the evaluation by throwing.
  virtual void check_time_limit() {}
};

}  // namespace clpipe::core
