# add_layer(NAME FOLDER [USES layer...] [LIBRARIES library...])
#
# Builds every source under FOLDER into the library ccmigrate_NAME, and fails the build when one of
# them includes a header of a layer that NAME does not use.
function(add_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)

  set(allowed ${folder})
  foreach(layer IN LISTS arg_USES)
    get_target_property(inherited ccmigrate_${layer} ALLOWED_FOLDERS)
    list(APPEND allowed ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  list(JOIN allowed "|" allowed_pattern)

  set(stamp ${CMAKE_BINARY_DIR}/${name}.includes-checked)
  set(script ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  add_custom_command(OUTPUT ${stamp} DEPENDS ${files} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/${folder} "-DALLOWED=${allowed_pattern}"
            -DSTAMP=${stamp} -P ${script}
    COMMENT "Checking the includes of layer ${name}")
  add_custom_target(check_${name}_includes ALL DEPENDS ${stamp})

  list(TRANSFORM arg_USES PREPEND ccmigrate_)
  add_library(ccmigrate_${name} STATIC ${files})
  set_target_properties(ccmigrate_${name} PROPERTIES ALLOWED_FOLDERS "${allowed}" LINKER_LANGUAGE CXX)
  target_link_libraries(ccmigrate_${name} PUBLIC ccmigrate_flags ${arg_USES} ${arg_LIBRARIES})
  compile_by_folder(ccmigrate_${name})
endfunction()
