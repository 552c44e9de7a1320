find_program(D4R_GLSLANG glslangValidator REQUIRED)
find_library(D4R_VULKAN_LOADER NAMES libvulkan.so.1 REQUIRED)

# d4r_add_test_shaders(TARGET SOURCE...): makes layer_test_shaders/NAME.STAGE.h, which defines NAME_STAGE.
function(d4r_add_test_shaders target)
  set(generated "${CMAKE_BINARY_DIR}/generated")
  file(MAKE_DIRECTORY "${generated}/layer_test_shaders")
  target_include_directories(${target} SYSTEM PRIVATE "${generated}")
  foreach(source ${ARGN})
    get_filename_component(name "${source}" NAME)
    string(MAKE_C_IDENTIFIER "${name}" array)
    set(header "${generated}/layer_test_shaders/${name}.h")
    add_custom_command(OUTPUT "${header}"
      COMMAND "${D4R_GLSLANG}" --quiet -V --depfile "${header}.d" --vn ${array} -o "${header}"
              "${CMAKE_CURRENT_SOURCE_DIR}/${source}"
      DEPENDS "${source}"
      DEPFILE "${header}.d"
      COMMENT "Compiling shader ${name}"
      VERBATIM)
    target_sources(${target} PRIVATE "${header}")
  endforeach()
endfunction()

add_library(d4r_null_driver SHARED
  null_driver/commands.cc null_driver/entry.cc null_driver/objects.cc null_driver/queues.cc)
set_target_properties(d4r_null_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/test-bin")
target_compile_options(d4r_null_driver PRIVATE -O1 -fno-semantic-interposition)
configure_file(null_driver/null_driver.json "${CMAKE_BINARY_DIR}/test-bin/null_driver.json" COPYONLY)

add_library(d4r_layer_game STATIC game/gpu.cc game/probe.cc game/view.cc)
target_link_libraries(d4r_layer_game PRIVATE d4r_vulkan_transport)
d4r_add_test_shaders(d4r_layer_game game/shaders/probe.comp game/shaders/probe.frag game/shaders/probe.vert)
target_link_libraries(d4r_layer_game PUBLIC "${D4R_VULKAN_LOADER}" Threads::Threads)
target_compile_options(d4r_layer_game PRIVATE -O0)
target_compile_definitions(d4r_layer_game PRIVATE
  LAVAPIPE_MANIFEST="/usr/share/vulkan/icd.d/lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json")
add_dependencies(d4r_layer_game d4r_layer d4r_null_driver)

d4r_add_test(layer_test
  SOURCES fixture.cc modern_state.cc queue_test.cc random_scene.cc replay_test.cc shot.cc state_model.cc state_test.cc
          view_test.cc
  LIBRARIES d4r_layer_game d4r_null_driver d4r_daemon_support d4r_vulkan_registry)
target_compile_definitions(layer_test PRIVATE SHADER_CACHE="${CMAKE_CURRENT_BINARY_DIR}/shader-cache")
