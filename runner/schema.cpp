#include <string>

#include "base/text.hpp"
#include "command.hpp"
#include "pipeline/load.hpp"
#include "report/console.hpp"

namespace clpipe::core {
namespace {

class SchemaCommand : public Command {
 public:
  void declare(Options& /*options*/) override {}

  ExitStatus run(Console& console) override {
    console.terminal().verbatim(std::string(trim(pipeline_schema())) + "\n");
    return ExitStatus::success;
  }
};

const bool schema_is_registered = register_command<SchemaCommand>(
    {90, "schema", "Print the JSON Schema of the pipeline file", "  clpipe schema > clpipe.schema.json"});

}  // namespace
}  // namespace clpipe::core
