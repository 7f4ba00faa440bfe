# What the CMake package does beyond examples/with-cmake. tools/checks/install adds main.c and the kernel.
cmake_minimum_required(VERSION 3.20)
project(package C)

foreach(version IN ITEMS 0.9 1.999 999 0.0.1...0.0.2 "0.0.1;EXACT")
  find_package(Kiln ${version} QUIET)
  if(Kiln_FOUND)
    message(FATAL_ERROR "Kiln ${Kiln_VERSION} was taken for ${version}")
  endif()
endforeach()
find_package(Kiln 1 REQUIRED)
find_package(Kiln ${Kiln_VERSION} EXACT REQUIRED)
find_package(Kiln 1.0...<999 REQUIRED)
if(DEFINED prefix)
  message(FATAL_ERROR "the package leaves its variables behind")
endif()

add_executable(scale main.c)
target_link_libraries(scale PRIVATE Kiln::static)
add_subdirectory(kernels)

install(TARGETS scale)
install(PROGRAMS $<TARGET_FILE:Kiln::helper> DESTINATION libexec)
