find_package(PkgConfig REQUIRED)

# Each may use those before it.
foreach(folder loop metrics cache selftest modules/stack modules/gate modules/store view scheduler capture server
        process tools/profile tools/replay)
  add_subdirectory(${folder})
endforeach()
