#include "execute/table_writer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "bind/step_values.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>
#include <variant>

namespace clpipe::core {
namespace {

/// Drops every other row.
void thin_out(AppendedTable& sample) {
  const size_t width = sample.columns.size();
  size_t kept = 0;
  for (size_t k = 0; k < sample.values.size(); ++k) {
    if (k / width % 2 == 0) sample.values[kept++] = sample.values[k];
  }
  sample.values.resize(kept);
}

}  // namespace

bool TableWriter::is_writing() const {
  const RunOptions& options = workspace_.options();
  return !options.private_saves || (workspace_.bound().reads_files && !options.timing);
}

void TableWriter::reset() {
  open_.clear();
  tables_.clear();
}

/// Starts the step's table unless that has been done, and returns its real path.
std::string TableWriter::start(const AppendStep& step) {
  const std::filesystem::path path = evaluate_table_path(step, workspace_);
  std::string& real = real_paths_[path];
  if (real.empty()) real = real_path(path);
  if (tables_.contains(real)) return real;
  if (std::error_code missing;
      std::filesystem::equivalent(path, workspace_.declarations().chosen().pipeline->path, missing))
    fail_input(step.path.where(), "this would replace the pipeline itself; give the file another name");

  // Each case writes a file of its own, so two that share the path never mix their rows.
  const bool is_private = workspace_.options().private_saves;
  auto file = std::make_unique<AtomicFile>(
      is_private ? std::filesystem::temp_directory_path() / path.filename() : path);
  Table& table = tables_[real];
  table.file = std::move(file);
  table.sample = {path.string(), step.columns};
  open_.push_back(&table);
  std::vector<std::string> header;
  for (const std::string& name : step.columns)
    header.push_back(name.find_first_of(",; ") == std::string::npos ? name : '"' + name + '"');
  write(table, header);
  const std::filesystem::path hidden = table.file->stage_open();
  table.target = is_private ? hidden : path;
  is_private ? workspace_.redirect(real, hidden) : AtomicFile::commit_staged(hidden, path);
  return real;
}

void TableWriter::write(Table& table, const std::vector<std::string>& cells) {
  constexpr size_t most_open = 64;
  if (!table.file) {
    table.file = std::make_unique<AtomicFile>(table.target, true);
    open_.push_back(&table);
  }
  for (; open_.size() > most_open; open_.pop_front()) open_.front()->file.reset();
  const std::string line = join(cells, std::string(1, table_separator_for(table.sample.path))) + '\n';
  table.file->append(line);
  table.digest.add(std::as_bytes(std::span(line)));
}

std::string TableWriter::append(const AppendStep& step) {
  constexpr size_t most_sampled_rows = 512;
  if (!is_writing()) return {};
  std::vector<std::string> cells;
  std::vector<double> row;
  for (const Formula& formula : step.values) {
    const Number value = formula.evaluate(workspace_);
    cells.push_back(to_literal({std::max(value.kind, Kind::integer), value.bits}, formula.precision()));
    row.push_back(value.as_real());
  }
  std::string real = start(step);
  Table& table = tables_.at(real);
  AppendedTable& sample = table.sample;
  if (sample.columns != step.columns) {
    fail_input(step.path.where(), fmt::format("'{}' has the columns {}, but this row has {}", sample.path,
                                              join(sample.columns, ", "), join(step.columns, ", ")));
  }
  write(table, cells);

  if (sample.rows++ % table.stride == 0) sample.values.insert(sample.values.end(), row.begin(), row.end());
  if (sample.values.size() > most_sampled_rows * row.size()) {
    thin_out(sample);
    table.stride *= 2;
  }
  table.last_row = std::move(row);
  return real;
}

void TableWriter::start_unused() {
  if (!is_writing()) return;
  for_each_step(workspace_.bound().steps, [&](const Step& step) {
    const auto* append = std::get_if<AppendStep>(&step.action);
    if (append != nullptr && append->path.uses().empty()) start(*append);
  });
}

void TableWriter::add_to(CaseResult& result) const {
  if (workspace_.options().private_saves) return;
  for (const auto& [path, table] : tables_) {
    result.written.push_back({path, table.digest.hex()});
    AppendedTable& sample = result.tables.emplace_back(table.sample);
    if (sample.rows > 0 && (sample.rows - 1) % table.stride != 0)
      sample.values.insert(sample.values.end(), table.last_row.begin(), table.last_row.end());
  }
}

}  // namespace clpipe::core
