file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(podsim-reference ${sources})
podsim_embed(podsim-reference podsim_completion_files completion.bash)
target_link_libraries(podsim-reference PRIVATE podsim_sim)
set_target_properties(podsim-reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_custom_command(
  OUTPUT podsim.1 podsim.bash
  COMMAND podsim-reference man podsim.1
  COMMAND podsim-reference completion podsim.bash
  DEPENDS podsim-reference)
add_custom_target(podsim_manual ALL DEPENDS podsim.1 podsim.bash)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/podsim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/podsim.bash RENAME podsim
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
