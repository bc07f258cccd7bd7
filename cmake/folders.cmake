# compile_by_folder(TARGET)
#
# Compiles each folder of TARGET's sources as one unit. Most of a file's cost is in the templates of
# Asio, fmt and the standard library, which its neighbours need too. So the files of one folder must
# not use one private name for two things.
option(CCMIGRATE_UNITY "Compile each folder as one unit; OFF gives editors a command for each file" ON)

function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CCMIGRATE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
