# For a target of another folder, from a file whose name makes no symbol, with includes from a generator expression,
# and one that a define names.
target_include_directories(scale PRIVATE include)
kiln_embed(scale "scale by.cl" SYMBOL scale_cl INCLUDE_DIRECTORIES $<TARGET_PROPERTY:scale,INCLUDE_DIRECTORIES>
  DEFINITIONS "QUOTE(name)=#name" [[NAMED="named.h"]])

# No folder has this header, so embedding fails unless it is left to the driver.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/vendor.cl" "#include <opencl_memory>\n")
kiln_embed(scale "${CMAKE_CURRENT_BINARY_DIR}/vendor.cl" DRIVER_HEADERS opencl_memory)

if(MISTAKE STREQUAL "same_symbol")
  kiln_embed(scale scale.cl)
elseif(MISTAKE STREQUAL "symbol_for_two")
  kiln_embed(scale a.cl b.cl SYMBOL both)
endif()
