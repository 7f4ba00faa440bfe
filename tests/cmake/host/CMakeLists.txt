# Host code in a static library, an object library and a shared one, for several sets of defines.
foreach(type IN ITEMS STATIC OBJECT SHARED)
  string(TOLOWER ${type} name)
  add_library(${name}_waves ${type} waves.c)
  target_link_libraries(${name}_waves PRIVATE Kiln::kiln)
  add_executable(${name} main.c)
  target_link_libraries(${name} PRIVATE ${name}_waves)
endforeach()
add_subdirectory(kernels)
