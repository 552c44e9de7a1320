if(D4R_MINGW_CC AND D4R_WINEGCC)
  set(folder "${CMAKE_BINARY_DIR}/test-bin/launched")
  d4r_add_windows_binary(launched-dll OUTPUT "${folder}/amd_fidelityfx_dx12.dll" SOURCES own_upscaler.c)
  d4r_add_windows_binary(launched-game OUTPUT "${folder}/game.exe" SOURCES game.c
    LINK -municode "${folder}/amd_fidelityfx_dx12.dll" DEPENDS launched-dll "${folder}/amd_fidelityfx_dx12.dll")
endif()
