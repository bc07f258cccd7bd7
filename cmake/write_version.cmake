# Writes OUTPUT from version.cpp.in, touching it only when VERSION or the commit has changed.

# `git archive` fills this in, so a source archive knows its commit too.
set(commit "$Format:%H$")
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH source)
if(EXISTS ${source}/.git)
  execute_process(COMMAND git -C ${source} rev-parse HEAD OUTPUT_VARIABLE commit ERROR_QUIET)
endif()
if(commit MATCHES "^[0-9a-f]")
  string(SUBSTRING ${commit} 0 12 commit)
else()
  set(commit unknown)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/version.cpp.in ${OUTPUT} @ONLY)
