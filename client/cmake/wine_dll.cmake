# DLLs for games under Wine. They are ELF libraries that winegcc gives a Windows export table, so they can call
# libc and libd4r. Without winegcc they are left out.
find_program(D4R_WINEGCC NAMES winegcc PATHS /usr/lib/wine)
find_program(D4R_WINEBUILD NAMES winebuild PATHS /usr/lib/wine)
set(D4R_WINE_DIR "${D4R_GAME_DIR}/wine")
if(D4R_SANITIZE)
  set(D4R_WINEGCC "" CACHE FILEPATH "Wine cannot load a sanitizer" FORCE)
elseif(NOT D4R_WINEGCC)
  message(STATUS "winegcc is missing, so the DLLs for Wine are not built")
endif()

# d4r_add_wine_dll(NAME OBJECTS TARGET PREFIX TEXT [LIBRARIES TARGET...] [ALIASES NAME...])
#
# Adds the target NAME_dll. It exports the functions of an object library whose names begin with the prefix; they
# must be ms_abi. Wine opens NAME.dll where a game looks for it, and x86_64-unix/NAME.dll.so through WINEDLLPATH.
function(d4r_add_wine_dll name)
  cmake_parse_arguments(arg "" "OBJECTS;PREFIX" "LIBRARIES;ALIASES" ${ARGN})
  target_sources(${arg_OBJECTS} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wine_old_glibc.c")
  set(dll "${D4R_WINE_DIR}/${name}.dll.so")
  set(spec "${CMAKE_CURRENT_BINARY_DIR}/${name}.spec")
  list(TRANSFORM arg_LIBRARIES REPLACE ".+" "$<TARGET_LINKER_FILE:\\0>" OUTPUT_VARIABLE libraries)
  set(link COMMAND "${CMAKE_COMMAND}" -E create_symlink)
  foreach(alias ${name} ${arg_ALIASES})
    list(APPEND links ${link} "${name}.dll.so" "${D4R_WINE_DIR}/${alias}.dll"
                      ${link} "../${name}.dll.so" "${D4R_WINE_DIR}/x86_64-unix/${alias}.dll.so")
  endforeach()
  file(MAKE_DIRECTORY "${D4R_WINE_DIR}/x86_64-unix")
  add_custom_command(OUTPUT "${dll}"
    COMMAND "${CMAKE_NM}" --defined-only --extern-only $<TARGET_OBJECTS:${arg_OBJECTS}>
            | sed -n "s/.* T \\(${arg_PREFIX}.*\\)/@ cdecl \\1()/p" > "${spec}"
    COMMAND "${D4R_WINEGCC}" --winebuild "${D4R_WINEBUILD}" -m64 -shared -o "${D4R_WINE_DIR}/${name}.dll" "${spec}" $<TARGET_OBJECTS:${arg_OBJECTS}> ${libraries}
            ${D4R_GAME_LINK_OPTIONS} -Wl,--wrap=dladdr1 -Wl,-z,nodelete "-Wl,-rpath,$ORIGIN/../..:$ORIGIN/../../.."
    ${links}
    DEPENDS ${arg_OBJECTS} $<TARGET_OBJECTS:${arg_OBJECTS}> ${arg_LIBRARIES}
    COMMENT "Linking ${name}.dll"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name}_dll ALL DEPENDS "${dll}")
  add_dependencies(d4r_game_libraries ${name}_dll)
endfunction()
