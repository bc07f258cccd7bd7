# embed_files(TARGET GLOB...)
#
# Puts the matching text files into TARGET, where config::embeddedFile finds them by their path in the
# source tree.
function(embed_files target)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  set(entries "")
  foreach(path IN LISTS paths)
    file(READ ${PROJECT_SOURCE_DIR}/${path} content)
    string(APPEND entries "{\"${path}\", R\"embedded(${content})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  set(source ${CMAKE_BINARY_DIR}/embedded_files.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "config/embedded.h"

const std::vector<ccmigrate::config::EmbeddedFile>& ccmigrate::config::embeddedFiles() {
  static const std::vector<EmbeddedFile> files{@entries@};
  return files;
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
