find_program(D4R_PYTHON python3 REQUIRED)

set(folder "${CMAKE_CURRENT_BINARY_DIR}/share")
add_custom_command(OUTPUT "${folder}/man/man1/d4rctl.1"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${folder}"
  COMMAND "${D4R_PYTHON}" -B -m deploy.manual $<TARGET_FILE_DIR:d4rctl> "${folder}"
  WORKING_DIRECTORY "${D4R_ROOT}"
  DEPENDS d4rd d4rctl __main__.py completion.py description.py man.py
  COMMENT "Writing man pages and shell completion"
  VERBATIM)
install(DIRECTORY "${folder}/" DESTINATION share)

file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE "${D4R_ROOT}" "${D4R_ROOT}/docs/*")
list(APPEND pages README.md engines/weights/README.md)
list(TRANSFORM pages PREPEND "${D4R_ROOT}/" OUTPUT_VARIABLE sources)
set(copies "${CMAKE_CURRENT_BINARY_DIR}/pages")
add_custom_command(OUTPUT "${copies}/README.md"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${copies}"
  COMMAND "${D4R_PYTHON}" -B -m deploy.manual.pages "${copies}" ${pages}
  WORKING_DIRECTORY "${D4R_ROOT}"
  DEPENDS pages.py ${sources}
  COMMENT "Copying the manual"
  VERBATIM)
install(DIRECTORY "${copies}/" DESTINATION share/doc/d4r)

add_custom_target(d4r_manual ALL DEPENDS "${folder}/man/man1/d4rctl.1" "${copies}/README.md")
