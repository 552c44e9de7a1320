# Compiles through ccache if it is installed, with settings under which checkouts in other folders share results.
# Another CMAKE_<LANG>_COMPILER_LAUNCHER is left alone. -DD4R_CCACHE=OFF turns ccache off.
find_program(D4R_CCACHE ccache)
if(NOT D4R_CCACHE)
  return()
endif()

# ccache 4.7 leaves paths with spaces absolute in dependency files, so another checkout would watch this one's headers.
set(sharing "")
if(NOT D4R_ROOT MATCHES " ")
  set(sharing "CCACHE_BASEDIR=${D4R_ROOT}")
endif()
# A precompiled header needs the sloppiness, and is known by the checksum that precompiled.cmake writes.
# ccache goes by the dependency file: a preprocessor run takes time, and does not show all that goes into a code object.
set(launcher env ${sharing} CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_PCH_EXTSUM=1 CCACHE_DEPEND=1)
foreach(language C CXX)
  if("${CMAKE_${language}_COMPILER_LAUNCHER}" MATCHES "^((.*/)?ccache)?$")
    set(CMAKE_${language}_COMPILER_LAUNCHER ${launcher} "${D4R_CCACHE}")
  endif()
endforeach()
set(D4R_GPU_COMPILER_LAUNCHER ${launcher} "${D4R_CCACHE}")
