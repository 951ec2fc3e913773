# podsim_embed(TARGET SYMBOL FILE...) compiles files into a target, which declares them with
# PODSIM_EMBEDDED(SYMBOL) from <podsim/internal/embedded.h>. Run as a script, this file writes the
# C source for that.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(podsim_embed target symbol)
    set(files)
    foreach(file ${ARGN})
      cmake_path(ABSOLUTE_PATH file NORMALIZE)
      list(APPEND files ${file})
    endforeach()
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    add_custom_command(
      OUTPUT ${source}
      COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} "-DFILES=${files}" -DSOURCE=${source}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
    target_sources(${target} PRIVATE ${source})
  endfunction()
  return()
endif()

set(rows)
foreach(file ${FILES})
  cmake_path(GET file FILENAME name)
  cmake_path(GET file STEM LAST_ONLY stem)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  string(APPEND rows "    {\"${name}\", \"${stem}\", \"${escaped}\"},\n")
endforeach()
list(LENGTH FILES count)
file(WRITE ${SOURCE} "#include <podsim/internal/embedded.h>

const podsim_embedded ${SYMBOL}[] = {
${rows}};
const size_t ${SYMBOL}_count = ${count};
")
