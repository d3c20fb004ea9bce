#include "suite/documents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "suite/find_files.hpp"
#include "yaml/document.hpp"

namespace clpipe::core {
namespace {

/// The last of a file's documents that starts at or before `where`.
Document& document_at(std::vector<Document>& documents, const Location& where) {
  const auto after = std::ranges::upper_bound(
      documents, where.offset, {}, [](const Document& each) { return each.pipeline->where.offset; });
  return after == documents.begin() ? *after : *(after - 1);
}

/// Gives each diagnostic to the documents that it is about, and returns the errors that are about none.
std::vector<Diagnostic> share_out(const Diagnostics& diagnostics, const std::string& path,
                                  std::vector<Document>& documents) {
  std::vector<Diagnostic> strays;
  const std::vector<Diagnostic> all = diagnostics.sorted();
  for (const Diagnostic& diagnostic : all) {
    const bool is_error = diagnostic.severity == Severity::error;
    std::span<Document> concerned = documents;
    if (!documents.empty() && diagnostic.where.path() == path) {
      concerned = {&document_at(documents, diagnostic.where), 1};
    }
    bool placed = false;
    for (Document& document : concerned) {
      if (is_error && !document.broken) continue;
      document.diagnostics.push_back(diagnostic);
      placed = true;
    }
    if (is_error && !placed) strays.push_back(diagnostic);
  }
  // A document may be broken by a mistake in an anchor of another.
  const auto first_error = std::ranges::find(all, Severity::error, &Diagnostic::severity);
  for (Document& document : documents) {
    const bool explained =
        std::ranges::count(document.diagnostics, Severity::error, &Diagnostic::severity) > 0;
    if (document.broken && !explained && first_error != all.end())
      document.diagnostics.push_back(*first_error);
  }
  return strays;
}

/// What an id starts with, whatever its values.
std::string_view id_stem(std::string_view name) { return name.substr(0, name.find('[')); }

/// The loader's names differ, but one such as `p[n=1]` may be the id of another document's case.
void name_apart(std::vector<Document>& documents) {
  std::set<std::string, std::less<>> names;
  for (const Document& document : documents) {
    if (document.pipeline) names.insert(document.name);
  }
  for (size_t k = 0; k < documents.size(); ++k) {
    std::string& name = documents[k].name;
    if (documents[k].pipeline && id_stem(name) == name) continue;
    while (names.contains(id_stem(name))) name.insert(id_stem(name).size(), fmt::format("#{}", k + 1));
  }
}

void add_file(Documents& all, const FoundFile& found, const std::optional<std::string>& given_text) {
  Diagnostics diagnostics;
  LoadedFile loaded;
  std::string text;
  if (found.failure) {
    diagnostics.error({}, fmt::format("cannot read '{}': {}", found.path, found.failure.message()));
  } else if (diagnostics.attempt(
                 [&] { text = given_text ? *given_text : read_file(found.path, largest_yaml_file); })) {
    loaded = load_text(text, found.path, diagnostics);
  }
  if (!found.is_named && !loaded.is_runnable) return;

  std::vector<Document> documents;
  for (const auto& pipeline : loaded.pipelines) {
    documents.push_back({all.files.size(), documents.size(), pipeline, {}, pipeline->broken, pipeline->name});
  }
  if (std::vector<Diagnostic> strays = share_out(diagnostics, found.path, documents); !strays.empty()) {
    const std::string stem = std::filesystem::path(found.path).stem();
    documents.push_back(
        {all.files.size(), 0, nullptr, std::move(strays), true, stem.empty() ? found.path : stem});
  }
  name_apart(documents);
  std::ranges::move(documents, std::back_inserter(all.documents));
  all.files.push_back(describe_file(found.path, std::move(text), loaded));
}

}  // namespace

Documents load_documents(const std::vector<PipelineSource>& sources) {
  std::vector<std::string> paths;
  for (const PipelineSource& source : sources) {
    if (!source.text) paths.push_back(source.path);
  }
  Documents all;
  for (const FoundFile& found : find_pipeline_files(paths)) add_file(all, found, std::nullopt);
  for (const PipelineSource& source : sources) {
    if (source.text) add_file(all, {source.path, true}, source.text);
  }
  std::map<std::string_view, std::set<size_t>> users;
  for (const Document& document : all.documents) users[id_stem(document.name)].insert(document.file);
  for (Document& document : all.documents) {
    if (users[id_stem(document.name)].size() > 1) document.qualifier = all.files[document.file].path + ":";
  }
  return all;
}

PipelineFile describe_file(std::string path, std::string text, const LoadedFile& loaded) {
  std::vector<std::string> includes;
  Digest digest;
  digest.add_field(text);
  std::set<const SourceFile*> seen = {nullptr};
  const auto add_sources_of = [&](const auto& declarations) {
    for (const auto& declaration : declarations) {
      const SourceFile* source = declaration.name.where.file.get();
      if (!seen.insert(source).second) continue;
      digest.add_field(source->text());
      if (source->path() != path) includes.push_back(source->path());
    }
  };
  for (const auto& pipeline : loaded.pipelines) {
    add_sources_of(pipeline->params);
    add_sources_of(std::views::values(pipeline->functions));
    add_sources_of(pipeline->substitutions.constants);
    add_sources_of(pipeline->substitutions.defines);
    add_sources_of(pipeline->substitutions.types);
    add_sources_of(pipeline->memory);
    add_sources_of(pipeline->kernels);
  }
  return {std::move(path), std::move(text), digest.hex(), std::move(includes)};
}

void require_declared(const Documents& loaded, const std::vector<Override>& overrides) {
  for (const Override& each : overrides) {
    const auto may_have_it = [&](const Document& document) {
      return !document.pipeline || document.pipeline->lost_declarations ||
             is_settable(*document.pipeline, each.name);
    };
    if (loaded.documents.empty() || std::ranges::any_of(loaded.documents, may_have_it)) continue;
    std::set<std::string> known;
    for (const Document& document : loaded.documents) {
      for (const std::string& name : settable_names(*document.pipeline)) known.insert(name);
    }
    const std::vector<std::string> names(known.begin(), known.end());
    constexpr size_t most_listed = 30;
    std::vector<std::string> notes;
    if (names.size() <= most_listed) notes.push_back("it can set " + join(names, ", "));
    fail_input({},
               fmt::format("{} names '{}', which no pipeline declares{}", each.is_axis ? "--sweep" : "-p",
                           each.name, suggestion(each.name, names)),
               notes);
  }
}

}  // namespace clpipe::core
