cmake_minimum_required(VERSION 3.20)
project(blur CXX)

find_package(Kiln 1.0 REQUIRED)

add_executable(blur main.cpp)
target_compile_features(blur PRIVATE cxx_std_17)
target_link_libraries(blur PRIVATE Kiln::kiln)
kiln_embed(blur blur.cl HOST INCLUDE_DIRECTORIES kernels)
