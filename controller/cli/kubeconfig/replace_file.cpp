#include "controller/cli/kubeconfig/replace_file.h"

#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "config/kubeconfig.h"
#include "controller/base/error.h"
#include "controller/base/file.h"
#include "controller/http/socket.h"

namespace ccmigrate::cli::kubeconfig {
namespace {

constexpr const char* kBackupSuffix = ".ccmigrate.bak";

void require(bool succeeded, std::string_view action, const std::string& path) {
  if (!succeeded) throw Error("cannot {} {}: {}", action, path, std::strerror(errno));
}

// A complete file under a temporary name, which is removed unless it is moved into place.
class Staged {
 public:
  explicit Staged(const std::string& model)
      : model_(model), path_(model + ".XXXXXX"), file_(mkostemp(path_.data(), O_CLOEXEC)) {
    require(file_.number() >= 0, "create a file beside", model_);
  }
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  ~Staged() { unlink(path_.c_str()); }

  void fill(std::string_view content, const struct stat& original) {
    while (!content.empty()) {
      const ssize_t count = write(file_.number(), content.data(), content.size());
      require(count > 0, "write beside", model_);
      content.remove_prefix(static_cast<size_t>(count));
    }
    require(fchown(file_.number(), original.st_uid, original.st_gid) == 0, "keep the owner of",
            model_);
    copyAttributes();
    require(fchmod(file_.number(), original.st_mode & ALLPERMS) == 0, "keep the mode of", model_);
    require(fsync(file_.number()) == 0, "write beside", model_);
  }

  void moveTo(const std::string& path) {
    require(rename(path_.c_str(), path.c_str()) == 0, "replace", path);
  }

 private:
  void copyAttributes() {
    // The folder's default ACL must not let in anyone whom the original kept out.
    fremovexattr(file_.number(), "system.posix_acl_access");
    std::string names(XATTR_LIST_MAX, '\0');
    names.resize(std::max<ssize_t>(listxattr(model_.c_str(), names.data(), names.size()), 0));
    std::string value(XATTR_SIZE_MAX, '\0');
    for (const auto name : split(names, '\0')) {
      const std::string terminated(name);
      const ssize_t size = getxattr(model_.c_str(), terminated.c_str(), value.data(), value.size());
      if (size < 0) continue;
      require(fsetxattr(file_.number(), terminated.c_str(), value.data(), size, 0) == 0 ||
                  errno == ENOTSUP,
              "keep the attributes of", model_);
    }
  }

  std::string model_;
  std::string path_;
  http::Descriptor file_;
};

}  // namespace

std::string replaceFile(const std::string& path, const std::string& before,
                        const std::string& after) {
  std::array<char, PATH_MAX> resolved{};
  struct stat original{};
  require(
      realpath(path.c_str(), resolved.data()) != nullptr && stat(resolved.data(), &original) == 0,
      "find", path);
  const std::string target = resolved.data();
  if (!S_ISREG(original.st_mode)) throw Error("{} is not a regular file", path);

  Staged backup(target);
  backup.fill(before, original);
  Staged replacement(target);
  replacement.fill(after, original);
  if (readFile(target, config::kMostKubeconfigBytes) != before) {
    throw Error("{} has been changed meanwhile; run the command again", path);
  }
  backup.moveTo(target + kBackupSuffix);
  replacement.moveTo(target);
  const std::string folder = target.substr(0, target.rfind('/') + 1);
  fsync(http::Descriptor(open(folder.c_str(), O_RDONLY | O_CLOEXEC)).number());
  return target + kBackupSuffix;
}

}  // namespace ccmigrate::cli::kubeconfig
