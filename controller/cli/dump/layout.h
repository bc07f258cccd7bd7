#pragma once

#include <string>
#include <string_view>

// What a file of a dump holds, told from its path alone, so that most files are never opened.
namespace ccmigrate::cli::dump {

struct Place {
  enum class Layout {
    // Not YAML or JSON, or nothing that any table holds.
    Ignored,
    // Only its content tells.
    Loose,
    MustGather,
    // A must-gather's second copy of a pod, in the folder of its logs.
    PodFolder,
    ClusterInfo,
  };

  Layout layout = Layout::Ignored;
  std::string group;
  std::string plural;
  std::string ns;
  // Empty for a list.
  std::string name;
};

// Never ClusterInfo, which one path does not show.
Place placeOf(std::string_view path);
// Whether the folder holds only the logs of one container.
bool isLogFolder(std::string_view path);

// Only `kubectl cluster-info dump` writes a file of this name, one in each namespace's folder.
bool marksClusterInfo(std::string_view path);
// Of a file in such a folder.
Place placeInClusterInfo(std::string_view path);

// The path without its last part.
std::string_view folderOf(std::string_view path);

}  // namespace ccmigrate::cli::dump
