find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)

# Each may use those before it. Code that only calls and prints is built with -O0, in half the time.
foreach(folder scoring cli daemon game findings launch reports verbs)
  add_subdirectory(${folder})
endforeach()

add_executable(d4rctl main.cc)
target_link_libraries(d4rctl PRIVATE d4r_verbs)
add_dependencies(d4rctl d4rd)
