#pragma once

#include <string>

namespace ccmigrate::cli::kubeconfig {

// Replaces the file that `path` leads to, atomically and durably, keeping its owner, mode and
// extended attributes (SELinux label, ACL). `before` is kept beside it, in a backup whose path is
// returned. Throws Error, with the file untouched, also when it no longer holds `before`.
std::string replaceFile(const std::string& path, const std::string& before,
                        const std::string& after);

}  // namespace ccmigrate::cli::kubeconfig
