# kiln_embed(TARGET FILE.cl... [INCLUDE_DIRECTORIES DIR...] [DEFINITIONS NAME[=VALUE]...]
#            [DRIVER_HEADERS NAME...] [SYMBOL NAME])
#
# Compiles each file into the target as a kiln_source. For blur.cl that is blur_cl, which "blur_cl.h" declares; SYMBOL
# gives both another name. Editing the file, or one that it includes, rebuilds the target. DEFINITIONS are for the
# includes that macros name, and DRIVER_HEADERS are those that only the driver's compiler has.
#
# KILN_EMBED_EXECUTABLE names the kiln-embed to run. The default is the package's own; in a cross build, that on PATH.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(_kiln_find_embed result)
  if(CMAKE_CROSSCOMPILING)
    # CMake's other places hold programs for the target machine.
    find_program(KILN_EMBED_EXECUTABLE kiln-embed DOC "A kiln-embed that runs on the build machine"
      NO_PACKAGE_ROOT_PATH NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(NOT KILN_EMBED_EXECUTABLE)
      message(FATAL_ERROR "kiln_embed: set KILN_EMBED_EXECUTABLE to a kiln-embed that runs on the build machine")
    endif()
  elseif(NOT KILN_EMBED_EXECUTABLE)
    get_target_property(KILN_EMBED_EXECUTABLE Kiln::embed IMPORTED_LOCATION)
  endif()
  set(${result} "${KILN_EMBED_EXECUTABLE}" PARENT_SCOPE)
endfunction()

# Further arguments are for kiln-embed.
function(_kiln_embed_file target file symbol)
  get_target_property(symbols ${target} KILN_SYMBOLS)
  if(symbols AND symbol IN_LIST symbols)
    message(FATAL_ERROR "kiln_embed: ${target} already has a source called ${symbol}; give ${file} a SYMBOL")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY KILN_SYMBOLS ${symbol})

  _kiln_find_embed(embed)
  set(dir "${CMAKE_CURRENT_BINARY_DIR}/${target}_kiln")
  set(stem "${dir}/${symbol}")
  add_custom_command(OUTPUT "${stem}.c" "${stem}.h"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${dir}"
    COMMAND "${embed}" "${file}" --symbol ${symbol} -o "${stem}.c" --header "${stem}.h" --depfile "${stem}.d" ${ARGN}
    DEPENDS "${file}" "${embed}"
    DEPFILE "${stem}.d"
    COMMENT "Embedding ${file}"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_include_directories(${target} PRIVATE "${dir}")

  # Without C among its languages, CMake would pass over a .c file in silence.
  if(CMAKE_C_COMPILER_LOADED)
    target_sources(${target} PRIVATE "${stem}.c" "${stem}.h")
  else()
    file(CONFIGURE OUTPUT "${stem}.cpp" CONTENT "#include \"${symbol}.h\"\n#include \"${symbol}.c\"\n")
    target_sources(${target} PRIVATE "${stem}.cpp" "${stem}.h")
  endif()

  # A custom command is seen only by the targets of its own folder.
  get_target_property(home ${target} BINARY_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    add_custom_target(${target}_${symbol} DEPENDS "${stem}.c")
    add_dependencies(${target} ${target}_${symbol})
    set_source_files_properties("${stem}.c" "${stem}.h" TARGET_DIRECTORY ${target} PROPERTIES GENERATED TRUE)
  endif()
endfunction()

function(kiln_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SYMBOL" "INCLUDE_DIRECTORIES;DEFINITIONS;DRIVER_HEADERS")
  list(LENGTH arg_UNPARSED_ARGUMENTS count)
  if(NOT TARGET ${target})
    message(FATAL_ERROR "kiln_embed: ${target} is not a target")
  elseif(count EQUAL 0)
    message(FATAL_ERROR "kiln_embed: no .cl file is named")
  elseif(DEFINED arg_SYMBOL AND count GREATER 1)
    message(FATAL_ERROR "kiln_embed: SYMBOL names one file, but ${count} are given")
  endif()

  set(includes "")
  foreach(dir IN LISTS arg_INCLUDE_DIRECTORIES)
    # A generator expression may give any number of folders, and is taken to give absolute ones.
    if(dir MATCHES "^\\$<")
      list(APPEND includes "$<$<BOOL:${dir}>:-I$<JOIN:${dir},$<SEMICOLON>-I>>")
    else()
      get_filename_component(dir "${dir}" ABSOLUTE)
      list(APPEND includes "-I${dir}")
    endif()
  endforeach()

  foreach(header IN LISTS arg_DRIVER_HEADERS)
    list(APPEND includes --driver-header "${header}")
  endforeach()

  set(defines "")
  foreach(define IN LISTS arg_DEFINITIONS)
    if(define MATCHES "^\\$<")
      list(APPEND defines "$<$<BOOL:${define}>:-D$<JOIN:${define},$<SEMICOLON>-D>>")
    else()
      list(APPEND defines "-D${define}")
    endif()
  endforeach()

  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(file "${file}" ABSOLUTE)
    get_filename_component(name "${file}" NAME)
    string(MAKE_C_IDENTIFIER "${name}" symbol)
    if(DEFINED arg_SYMBOL)
      set(symbol ${arg_SYMBOL})
    endif()
    _kiln_embed_file(${target} "${file}" ${symbol} ${includes} ${defines})
  endforeach()
endfunction()

cmake_policy(POP)
