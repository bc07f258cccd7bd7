#include "controller/cli/apply/manifest.h"

#include <filesystem>

#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/base/yaml/reader.h"

namespace ccmigrate::apply {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFileBytes = size_t{64} << 20;

bool isList(const Manifest& manifest) {
  const JsonView items = manifest.root["items"];
  return manifest.kind() == "List" ? items.isArray() || !items.exists()
                                   : manifest.kind().ends_with("List") && items.isArray();
}

Manifest itemOf(const Manifest& list, size_t index) {
  const std::string pointer = fmt::format("/items/{}", index);
  Manifest item{{.root = list.root["items"].at(index), .line = list.lineOf(pointer)}, list.source};
  const std::string inside = pointer + "/";
  for (auto at = list.lines.lower_bound(inside);
       at != list.lines.end() && at->first.starts_with(inside); ++at) {
    item.lines.emplace(at->first.substr(pointer.size()), at->second);
  }
  // The API server leaves the type out of the items of a ConfigMapList.
  if (item.root.isObject() && item.kind().empty() && item.apiVersion().empty() &&
      list.kind() != "List") {
    item.root.set("apiVersion", list.apiVersion());
    item.root.set("kind", list.kind().substr(0, list.kind().rfind("List")));
  }
  return item;
}

void flatten(Manifest manifest, std::vector<Manifest>& into) {
  if (!isList(manifest)) {
    into.push_back(std::move(manifest));
    return;
  }
  for (size_t i = 0; i < manifest.root["items"].size(); ++i) flatten(itemOf(manifest, i), into);
}

void addFile(const std::string& path, Input& input) {
  const bool piped = path == "-";
  try {
    std::string text = piped ? readStandardInput(kMostFileBytes) : readFile(path, kMostFileBytes);
    std::ranges::move(parseManifests(std::move(text), piped ? "standard input" : path),
                      std::back_inserter(input.manifests));
  } catch (const Error& error) {
    input.errors.emplace_back(error.what());
  }
}

void addFolder(const fs::path& folder, Subfolders subfolders, Input& input) {
  std::vector<fs::directory_entry> entries(fs::directory_iterator{folder}, {});
  std::sort(entries.begin(), entries.end());
  for (const auto& entry : entries) {
    // Editors, macOS and mounted volumes leave hidden files beside the real ones.
    if (entry.path().filename().string().starts_with('.')) continue;
    const std::string extension = lowerCase(entry.path().extension().string());
    if (entry.is_directory() && subfolders == Subfolders::Read && !entry.is_symlink()) {
      addFolder(entry.path(), subfolders, input);
    } else if (entry.is_directory()) {
      input.skippedFolders.push_back(entry.path());
    } else if (extension == ".yaml" || extension == ".yml" || extension == ".json") {
      addFile(entry.path(), input);
    }
  }
}

// Keys may hold dots, so the longest one that the field starts with is meant.
std::optional<JsonView::Member> memberAtStartOf(std::string_view field, JsonView object) {
  std::optional<JsonView::Member> best;
  for (const auto& member : object.members()) {
    const size_t size = member.key.size();
    if (size == 0 || !field.starts_with(member.key)) continue;
    const bool whole = size == field.size() || contains(std::string_view(".[]"), field[size]);
    if (whole && (!best || size > best->key.size())) best = member;
  }
  return best;
}

// `selector` is `2`, or `port=80,protocol="TCP"`, whose later keys may be defaults.
std::optional<size_t> indexOf(std::string_view selector, JsonView array) {
  if (const auto index = parseInteger(selector)) return static_cast<size_t>(*index);
  const auto pair = split(selector.substr(0, selector.find(',')), '=');
  for (size_t i = 0; pair.size() == 2 && i < array.size(); ++i) {
    if (array.at(i)[pair[0]].dump() == pair[1]) return i;
  }
  return std::nullopt;
}

}  // namespace

std::string labelOf(std::string_view kind, std::string_view ns, std::string_view name) {
  if (kind.empty() || name.empty()) return std::string(kind.empty() ? "document" : kind);
  return fmt::format("{} {}{}{}", kind, ns, ns.empty() ? "" : "/", name);
}

int Manifest::lineOfField(std::string_view field) const {
  std::string pointer;
  for (JsonView value = root; value.size() > 0;) {
    field.remove_prefix(std::min(field.find_first_not_of(".[]"), field.size()));
    if (value.isArray()) {
      const std::string_view selector = field.substr(0, field.find(']'));
      const auto index = indexOf(selector, value);
      if (!index) break;
      pointer += fmt::format("/{}", *index);
      value = value.at(*index);
      field.remove_prefix(selector.size());
    } else {
      const auto member = memberAtStartOf(field, value);
      if (!member) break;
      pointer += yaml::pointerStep(member->key);
      value = member->value;
      field.remove_prefix(member->key.size());
    }
  }
  return lineOf(pointer);
}

std::vector<Manifest> parseManifests(std::string text, const std::string& source) {
  std::vector<Manifest> manifests;
  for (Document& document : parseDocuments(std::move(text), source, Lines::Keep)) {
    flatten({std::move(document), source}, manifests);
  }
  return manifests;
}

Input readInput(const Strings& paths, Subfolders subfolders) {
  Input input;
  for (const std::string& path : paths) {
    try {
      if (path.starts_with("http://") || path.starts_with("https://")) {
        input.errors.emplace_back("a URL is not read; download it, or pipe curl into -f -");
      } else if (path != "-" && fs::is_directory(path)) {
        addFolder(path, subfolders, input);
      } else {
        addFile(path, input);
      }
    } catch (const fs::filesystem_error& error) {
      input.errors.push_back(
          fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
    }
  }
  if (input.manifests.empty() && input.errors.empty()) {
    input.errors.push_back(fmt::format(
        "no objects in {}; of a folder, the files ending in .yaml, .yml or .json are read",
        joinSome(paths)));
  }
  return input;
}

std::vector<Manifest> readManifests(const Strings& paths, Subfolders subfolders) {
  Input input = readInput(paths, subfolders);
  if (!input.errors.empty()) throw Error(join(input.errors, "; "));
  return std::move(input.manifests);
}

}  // namespace ccmigrate::apply
