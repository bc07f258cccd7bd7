#include "controller/cli/dump/files.h"

#include <climits>
#include <cstring>
#include <filesystem>
#include <memory>
#include <set>

#include <archive.h>
#include <archive_entry.h>

#include "controller/base/error.h"
#include "controller/base/text.h"
#include "controller/cli/terminal.h"

namespace ccmigrate::cli::dump {
namespace {

namespace fs = std::filesystem;
using Layout = Place::Layout;
using Wanted = std::function<bool(const Place&)>;

// Chooses among the entries of one folder or archive, as they come.
class Chooser {
 public:
  Chooser(const std::string& source, const Wanted& wanted, const Limits& limits)
      : source_(source), wanted_(wanted), limits_(limits) {}

  void count() {
    if (++entries_ > limits_.entries) {
      throw Error("{} has more than {} entries; name the dump itself", source_, limits_.entries);
    }
  }

  // Null when the file is of no use.
  File* offer(std::string_view path) {
    Place place = placeOf(path);
    if (place.layout == Layout::MustGather) mustGather_ = true;
    if (place.layout == Layout::Ignored) return nullptr;
    if (place.layout == Layout::Loose ? mustGather_ : !wanted_(place)) return nullptr;
    if (marksClusterInfo(path)) clusterInfoFolders_.emplace(folderOf(path));
    return &files_.emplace_back(File{.place = std::move(place), .path = std::string(path)});
  }

  std::vector<File> finish() {
    std::set<std::string> podLists;
    for (File& file : files_) {
      if (clusterInfoFolders_.contains(folderOf(file.path))) {
        file.place = placeInClusterInfo(file.path);
      }
      if (file.place.plural == "pods" && file.place.name.empty()) podLists.insert(file.place.ns);
    }
    // What a must-gather has beside its two trees is metrics and etcd's state.
    std::erase_if(files_, [&](const File& file) {
      return (file.place.layout == Layout::Loose && mustGather_) ||
             (file.place.layout == Layout::PodFolder && podLists.contains(file.place.ns));
    });
    std::ranges::sort(files_, {}, &File::name);
    return std::move(files_);
  }

 private:
  const std::string& source_;
  const Wanted& wanted_;
  const Limits& limits_;
  std::vector<File> files_;
  std::set<std::string, std::less<>> clusterInfoFolders_;
  size_t entries_ = 0;
  bool mustGather_ = false;
};

Files findInFolder(const std::string& folder, const Wanted& wanted, const Limits& limits) {
  // In full, since the folders above can be part of a layout.
  const std::string root = fs::canonical(folder).string();
  Chooser chooser(folder, wanted, limits);
  Files found;
  for (Strings pending{root}; !pending.empty();) {
    const std::string current = std::move(pending.back());
    pending.pop_back();
    std::error_code fault;
    for (fs::directory_iterator entry(current, fault), end; entry != end; entry.increment(fault)) {
      chooser.count();
      const std::string& path = entry->path().native();
      std::error_code dangling;
      if (entry->is_directory(dangling)) {
        if (!isLogFolder(path) && !entry->is_symlink(dangling)) pending.push_back(path);
      } else if (File* file = entry->is_regular_file(dangling) ? chooser.offer(path) : nullptr) {
        file->name = path.substr(root.size() + (root == "/" ? 0 : 1));
      }
    }
    if (fault) found.fault = fmt::format("{}: {}", current, fault.message());
  }
  found.files = chooser.finish();
  return found;
}

class ArchiveReader {
 public:
  ArchiveReader(const std::string& path, const Limits& limits)
      : path_(path == "-" ? "" : path),
        source_(path == "-" ? "standard input" : path),
        limits_(limits) {
    // Named one by one, since some of the others would run a program.
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_xz,
          archive_read_support_filter_bzip2, archive_read_support_filter_zstd,
          archive_read_support_format_tar, archive_read_support_format_zip,
          archive_read_support_format_empty, archive_read_support_format_raw}) {
      support(archive_.get());
    }
    const char* name = path == "-" ? nullptr : path.c_str();
    if (archive_read_open_filename(archive_.get(), name, kBlock) != ARCHIVE_OK) {
      throw Error("cannot read {}: {}", source_, fault());
    }
  }

  Files read(const Wanted& wanted) {
    Chooser chooser(source_, wanted, limits_);
    Files found;
    archive_entry* entry = nullptr;
    int status = ARCHIVE_OK;
    while ((status = archive_read_next_header(archive_.get(), &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
      if (archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW) return readSingleFile();
      chooser.count();
      const char* name = archive_entry_pathname(entry);
      if (name != nullptr && std::strlen(name) > PATH_MAX) {
        throw Error("{} has an entry whose name is longer than {} bytes", source_, PATH_MAX);
      }
      if (name == nullptr || archive_entry_filetype(entry) != AE_IFREG) continue;
      const auto size = static_cast<size_t>(archive_entry_size(entry));
      if (size > limits_.unpackedBytes || unpacked_.add(size) > limits_.unpackedBytes) {
        throw Error("{} unpacks to more than {}; unpack the folders that matter, and name them",
                    source_, sizeText(limits_.unpackedBytes));
      }
      if (File* file = chooser.offer(name)) {
        file->name = name;
        load(*file, size);
      }
    }
    if (status != ARCHIVE_EOF) found.fault = fmt::format("{}: {}", source_, fault());
    found.files = chooser.finish();
    return found;
  }

 private:
  static constexpr size_t kBlock = size_t{64} << 10;

  Files readSingleFile() {
    Files found;
    std::error_code piped;
    const size_t size = fs::file_size(path_, piped);
    load(found.files.emplace_back(File{.name = source_, .place = {Layout::Loose}}),
         piped ? 0 : size);
    return found;
  }

  // A header can understate the size.
  void load(File& file, size_t statedSize) {
    std::string content;
    la_ssize_t length = 1;
    if (statedSize <= limits_.fileBytes) {
      content.reserve(statedSize);
      while ((length = archive_read_data(archive_.get(), block_.data(), block_.size())) > 0 &&
             content.size() + static_cast<size_t>(length) <= limits_.fileBytes) {
        content.append(block_.data(), static_cast<size_t>(length));
      }
    }
    kept_ += content.size() + file.name.size();
    if (kept_ > limits_.readBytes) {
      throw Error("{} has more than {} of objects to read", source_, sizeText(limits_.readBytes));
    }
    if (length == 0) {
      // A header can overstate it too.
      if (content.size() < statedSize) content.shrink_to_fit();
      file.content = std::move(content);
    } else {
      file.fault = length < 0 ? fault() : "it is larger than " + sizeText(limits_.fileBytes);
    }
  }

  std::string fault() {
    const char* text = archive_error_string(archive_.get());
    return text != nullptr ? text : "it is damaged or cut short";
  }

  std::string path_;
  std::string source_;
  const Limits& limits_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  std::string block_ = std::string(kBlock, '\0');
  Progress unpacked_{"Unpacking in memory", size_t{256} << 20};
  size_t kept_ = 0;
};

}  // namespace

Files findFiles(const std::string& path, const Wanted& wanted, const Limits& limits) {
  std::error_code fault;
  const bool isFolder = path != "-" && fs::is_directory(path, fault);
  if (fault) throw Error("cannot read {}: {}", path, fault.message());
  return isFolder ? findInFolder(path, wanted, limits) : ArchiveReader(path, limits).read(wanted);
}

size_t Progress::add(size_t bytes) {
  const size_t before = std::exchange(done_, done_ + bytes);
  if (before / step_ != done_ / step_) {
    printProgress(fmt::format("{}: {} so far", activity_, sizeText(done_)));
  }
  return done_;
}

std::string sizeText(size_t bytes) {
  if (bytes < size_t{1} << 20) return countOf(bytes, "byte");
  return bytes % (size_t{1} << 30) == 0 ? fmt::format("{} GiB", bytes >> 30)
                                        : fmt::format("{} MiB", bytes >> 20);
}

}  // namespace ccmigrate::cli::dump
