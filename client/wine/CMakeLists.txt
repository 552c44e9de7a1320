# What brings our DLLs past Proton's script.
if(D4R_WINEGCC)
  configure_file(sitecustomize.py "${D4R_WINE_DIR}/proton/sitecustomize.py" COPYONLY)
  # With a file in that place, Python leaves no cache in the installation.
  file(TOUCH "${D4R_WINE_DIR}/proton/__pycache__")

  # For a prefix's system32: see client/ctl/launch/wine_prefix.h.
  set(placeholder "${D4R_WINE_DIR}/system32/placeholder")
  file(MAKE_DIRECTORY "${D4R_WINE_DIR}/system32")
  file(CONFIGURE OUTPUT no_exports.spec CONTENT "")
  add_custom_command(OUTPUT "${placeholder}"
    COMMAND "${D4R_WINEBUILD}" -m64 --dll --fake-module -E no_exports.spec -o "${placeholder}"
    VERBATIM)
  add_custom_target(d4r_placeholder ALL DEPENDS "${placeholder}")
  add_dependencies(d4r_game_libraries d4r_placeholder)
endif()
