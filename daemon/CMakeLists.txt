find_package(PkgConfig REQUIRED)

# Each may use those before it.
foreach(folder loop metrics cache selftest modules/stack modules/gate modules/store view scheduler capture server
        tools/profile tools/replay process)
  add_subdirectory(${folder})
endforeach()
