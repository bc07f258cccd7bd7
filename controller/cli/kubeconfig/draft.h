#pragma once

#include <string>

#include "config/kubeconfig.h"

namespace ccmigrate::cli::kubeconfig {

// A kubeconfig that is being mended, in memory. Changes go to its current context's entries.
class Draft {
 public:
  // Throws Error.
  Draft(const std::string& path, std::string text);

  [[nodiscard]] config::ClusterAccess access() const;
  // As it was saved, with its comments and layout, when each change has only replaced a value.
  [[nodiscard]] const std::string& text() const { return text_; }

  void setServer(const std::string& url);
  // These two embed the value: a file that the kubeconfig names may have other readers.
  void setCa(const std::string& bundle);
  // In place of any other credential. Throws Error when the context names no user.
  void setToken(const std::string& token);

 private:
  void set(const std::string& kind, const std::string& name, const std::string& key,
           const std::string& value, const Strings& displaced);

  std::string path_;
  std::string text_;
};

}  // namespace ccmigrate::cli::kubeconfig
