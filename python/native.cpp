// Binds the public C++ library as `clpipe._native`. Paths arrive as bytes. The modules in clpipe/ give it its
// Python form, and see to it that an object serves one thread at a time.

#include <pybind11/pybind11.h>

#include <array>
#include <clpipe/clpipe.hpp>
#include <exception>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace py = pybind11;
using namespace py::literals;
using namespace clpipe;

namespace {

using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// A message may quote a file that is not UTF-8.
py::object decoded(std::string_view text) {
  return py::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

py::object result_class(const char* name) { return py::module_::import("clpipe._results").attr(name); }

const char* word_for(Status status) {
  return std::array{"passed", "failed", "skipped", "xfailed"}.at(static_cast<size_t>(status));
}

py::list to_python(const std::vector<Diagnostic>& diagnostics) {
  py::list list;
  for (const Diagnostic& each : diagnostics) {
    list.append(result_class("Diagnostic")(each.is_warning, decoded(each.file), each.line, each.column,
                                           decoded(each.message)));
  }
  return list;
}

py::object to_python(const Result& result) {
  py::list checks;
  for (const Check& each : result.checks) {
    checks.append(result_class("Check")(decoded(each.name), each.line, word_for(each.status), each.mismatches,
                                        decoded(each.explanation)));
  }
  py::dict records;
  for (const auto& [name, value] : result.records) records[decoded(name)] = value;
  return result_class("Result")(word_for(result.status), decoded(result.message), result.unchecked, checks,
                                records, to_python(result.diagnostics), decoded(result.output),
                                result.launches);
}

void translate_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    const py::object type = result_class("Error");
    const char* kind = error.kind() == Error::Kind::input ? "input" : "run";
    PyErr_SetObject(type.ptr(), type(decoded(error.what()), kind, to_python(error.diagnostics())).ptr());
  }
}

/// Passes notes and what drivers print to `sys.stderr`, and lets Python's signal handlers run.
class PythonObserver final : public Observer {
 public:
  void on_note(std::string_view line) override { on_log(std::string(line) + "\n"); }
  void on_log(std::string_view text) override {
    const py::gil_scoped_acquire gil;
    py::print(decoded(text), "end"_a = "", "file"_a = py::module_::import("sys").attr("stderr"));
  }
  void on_progress(const Progress& /*progress*/) override {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
};

PythonObserver observer;

Backend backend_named(std::string_view name) {
  if (name != "opencl" && name != "cuda")
    throw Error(Error::Kind::input, "error: backend takes opencl or cuda, not '" + std::string(name) + "'",
                {});
  return name == "cuda" ? Backend::cuda : Backend::opencl;
}

void bind_suite(py::module_& module) {
  py::class_<Case>(module, "Case")
      .def("id", [](const Case& self) { return decoded(self.id()); })
      .def("json", [](const Case& self) { return py::bytes(self.json()); });

  py::class_<Run>(module, "Run")
      .def("cases",
           [](const Run& self) {
             py::list cases;
             for (const Case& each : self.cases()) cases.append(py::cast(each));
             return cases;
           })
      .def("errors", [](const Run& self) { return to_python(self.errors()); })
      .def("exit_status", [](const Run& self) { return static_cast<int>(self.exit_status()); })
      .def("summary", &Run::summary)
      .def(
          "write",
          [](const Run& self, std::string_view format, std::string_view path) { self.write(format, path); },
          WithoutGil());

  py::enum_<Suite::Flag>(module, "Flag")
      .value("fail_fast", Suite::Flag::fail_fast)
      .value("strict", Suite::Flag::strict)
      .value("sanitize", Suite::Flag::sanitize)
      .value("update", Suite::Flag::update)
      .value("no_cache", Suite::Flag::no_cache)
      .value("host_checks", Suite::Flag::host_checks)
      .value("mutate", Suite::Flag::mutate);

  py::class_<Suite>(module, "Suite")
      .def(py::init())
      .def("add", [](Suite& self, std::string_view path) { self.add(path); })
      .def("add_text",
           [](Suite& self, std::string text, std::string_view path) { self.add_text(std::move(text), path); })
      .def("set", [](Suite& self, std::string_view name, std::string_view text) { self.set(name, text); })
      .def("sweep", [](Suite& self, std::string_view name, std::string_view text) { self.sweep(name, text); })
      .def("device", [](Suite& self, std::string_view choice) { self.device(choice); })
      .def("backend", [](Suite& self, std::string_view name) { self.backend(backend_named(name)); })
      .def("filter", [](Suite& self, std::string_view text) { self.filter(text); })
      .def("jobs", [](Suite& self, size_t count) { self.jobs(count); })
      .def("timeout", [](Suite& self, double seconds) { self.timeout(seconds); })
      .def("enable", [](Suite& self, Suite::Flag flag) { self.enable(flag); })
      .def("cancel", [](Suite& self) { self.cancel(); })
      .def("run", [](Suite& self) { return self.run(observer); }, WithoutGil());

  py::class_<Session>(module, "Session")
      .def(py::init([](Suite& options) { return Session(std::exchange(options, Suite()), observer); }))
      .def_static("is_pipeline", [](std::string_view path) { return Session::is_pipeline(path); })
      .def(
          "list", [](Session& self, std::string_view path) { return self.list(path); }, WithoutGil())
      .def("run", &Session::run, WithoutGil());
}

void bind_pipeline(py::module_& module) {
  py::class_<std::stop_source>(module, "Stop").def(py::init()).def("request", [](std::stop_source& self) {
    self.request_stop();
  });

  py::class_<Device>(module, "Device")
      .def(py::init([](std::string_view choice, std::string_view backend) {
        const py::gil_scoped_release unlocked;
        return backend.empty() ? Device(choice) : Device(choice, backend_named(backend));
      }))
      .def("name", [](const Device& self) { return decoded(self.name()); });

  py::class_<Pipeline>(module, "Pipeline")
      .def_static("from_file", [](std::string_view path,
                                  std::string_view name) { return Pipeline::from_file(path, name); })
      .def_static("from_text",
                  [](std::string text, std::string_view folder) {
                    return Pipeline::from_text(std::move(text), folder);
                  })
      .def("use", [](Pipeline& self, const Device& device) { self.use(device); })
      .def("set", [](Pipeline& self, std::string_view name, std::string_view text) { self.set(name, text); })
      .def("input_npy", [](Pipeline& self, std::string_view name,
                           std::string npy) { self.input_npy(name, std::move(npy)); })
      .def("run",
           [](Pipeline& self, bool again, const std::stop_source& stop) {
             Result result;
             {
               const py::gil_scoped_release unlocked;
               result = again ? self.run_again(stop.get_token()) : self.run(stop.get_token());
             }
             return to_python(result);
           })
      .def("read_npy", [](Pipeline& self, std::string_view name) {
        std::string npy;
        {
          const py::gil_scoped_release unlocked;
          npy = self.read_npy(name);
        }
        return py::bytes(npy);
      });
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.attr("version") = CLPIPE_VERSION;
  py::register_local_exception_translator(translate_error);
  bind_suite(module);
  bind_pipeline(module);
}
