# Fails when a file under FOLDER includes a project header outside the folders that ALLOWED matches.

file(GLOB_RECURSE files ${FOLDER}/*.cpp ${FOLDER}/*.h)
foreach(file IN LISTS files)
  file(STRINGS ${file} includes REGEX "^#include \"")
  list(FILTER includes EXCLUDE REGEX "^#include \"(${ALLOWED})/")
  if(includes)
    message(FATAL_ERROR "${file}: ${includes} reaches outside the layers that it may use: ${ALLOWED}")
  endif()
endforeach()
file(TOUCH ${STAMP})
