set(sources contexts.c descriptors.c exports.c messages.c own.c queries.c resources.c upscaler.c)

add_library(d4r_ffx SHARED ${sources} own_file_linux.c)
target_link_libraries(d4r_ffx PRIVATE d4r_adapter)
set_target_properties(d4r_ffx PROPERTIES OUTPUT_NAME amd_fidelityfx_vk)
d4r_enters_games(d4r_ffx)
install(TARGETS d4r_ffx DESTINATION lib/d4r)

if(D4R_MINGW_CC AND D4R_WINEBUILD)
  # One DLL has all four names. The linker numbers exports by the alphabet, which gives AMD's ordinals.
  add_stand_in(d4r_ffx_dll SOURCES ${sources} own_file_windows.c
    NAMES amd_fidelityfx_dx12 amd_fidelityfx_vk amd_fidelityfx_loader_dx12 amd_fidelityfx_upscaler_dx12)
endif()
