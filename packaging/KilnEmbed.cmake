# kiln_embed(TARGET FILE.cl... [INCLUDE_DIRECTORIES DIR...] [DEFINITIONS NAME[=VALUE]...]
#            [DRIVER_HEADERS NAME...] [SYMBOL NAME] [HOST] [HOST_OPTIONS TEXT...] [HOST_LEVELS LEVEL...])
#
# Compiles each file into the target as a kiln_source. For blur.cl that is blur_cl, which "blur_cl.h" declares; SYMBOL
# gives both another name. Editing the file, or one that it includes, rebuilds the target. DEFINITIONS are for the
# includes that macros name, and DRIVER_HEADERS are those that only the driver's compiler has.
#
# HOST also compiles each file for the host device, with clang. HOST_OPTIONS lists the sets of defines with which the
# application gets the program, one string for each, where "" is the set with none. HOST_LEVELS lists the instruction
# sets to compile for, by default all. Either implies HOST.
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

# Gives the target triple of the project's compiler.
function(_kiln_find_triple result)
  set(language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  endif()
  if(CMAKE_${language}_COMPILER_TARGET)
    set(triple "${CMAKE_${language}_COMPILER_TARGET}")
  elseif(MSVC)
    string(TOLOWER "${CMAKE_${language}_COMPILER_ARCHITECTURE_ID}-pc-windows-msvc" triple)
    string(REGEX REPLACE "^x64-" "x86_64-" triple "${triple}")
  else()
    # The second variable has the rest of a command such as `ccache gcc`.
    separate_arguments(rest NATIVE_COMMAND "${CMAKE_${language}_COMPILER_ARG1}")
    execute_process(COMMAND "${CMAKE_${language}_COMPILER}" ${rest} -dumpmachine
      OUTPUT_VARIABLE triple OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
    if(failed OR NOT triple)
      message(FATAL_ERROR "kiln_embed: the compiler does not name its target; set CMAKE_${language}_COMPILER_TARGET")
    endif()
  endif()
  set(${result} "${triple}" PARENT_SCOPE)
endfunction()

# Gives kiln-embed's arguments for host code, but for the object's name.
function(_kiln_host_arguments result option_sets levels)
  get_target_property(has_host Kiln::kiln KILN_HAS_HOST)
  if(NOT has_host)
    message(FATAL_ERROR "kiln_embed: HOST needs the host device, but this Kiln was built without it. "
      "Build Kiln with clang and -Dhost=enabled, or give HOST only if Kiln_HAS_HOST")
  endif()
  _kiln_find_triple(triple)
  set(arguments --target "${triple}")
  if(levels STREQUAL "")
    set(levels all)
  endif()
  if(option_sets STREQUAL "")
    set(option_sets " ")
  endif()
  foreach(level IN LISTS levels)
    list(APPEND arguments --host-level ${level})
    foreach(options IN LISTS option_sets)
      # The space keeps CMake from dropping an empty set.
      list(APPEND arguments --host-options "${options} ")
    endforeach()
  endforeach()
  set(${result} "${arguments}" PARENT_SCOPE)
endfunction()

function(_kiln_link_object target object)
  target_sources(${target} PRIVATE "${object}")
  set_source_files_properties("${object}" TARGET_DIRECTORY ${target} PROPERTIES GENERATED TRUE EXTERNAL_OBJECT TRUE)
  # An object library hands on only the objects that it has compiled itself.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "OBJECT_LIBRARY")
    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    if(NOT libraries)
      set(libraries "")
    endif()
    # The object stands before the libraries that it calls.
    list(PREPEND libraries "${object}")
    set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES "${libraries}")
  endif()
endfunction()

# `host` is empty, or has the arguments for host code. Further arguments are for kiln-embed too.
function(_kiln_embed_file target file symbol host)
  get_target_property(symbols ${target} KILN_SYMBOLS)
  if(symbols AND symbol IN_LIST symbols)
    message(FATAL_ERROR "kiln_embed: ${target} already has a source called ${symbol}; give ${file} a SYMBOL")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY KILN_SYMBOLS ${symbol})

  _kiln_find_embed(embed)
  set(dir "${CMAKE_CURRENT_BINARY_DIR}/${target}_kiln")
  set(stem "${dir}/${symbol}")
  set(object "")
  if(host)
    set(object "${stem}_host.o")
    list(APPEND host --host "${object}")
    _kiln_link_object(${target} "${object}")
  endif()
  add_custom_command(OUTPUT "${stem}.c" "${stem}.h" ${object}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${dir}"
    COMMAND "${embed}" "${file}" --symbol ${symbol} -o "${stem}.c" --header "${stem}.h" --depfile "${stem}.d" ${ARGN}
      ${host}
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
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOST" "SYMBOL"
    "INCLUDE_DIRECTORIES;DEFINITIONS;DRIVER_HEADERS;HOST_OPTIONS;HOST_LEVELS")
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

  set(host "")
  if(arg_HOST OR "HOST_OPTIONS" IN_LIST ARGN OR "HOST_LEVELS" IN_LIST ARGN)
    _kiln_host_arguments(host "${arg_HOST_OPTIONS}" "${arg_HOST_LEVELS}")
  endif()

  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(file "${file}" ABSOLUTE)
    get_filename_component(name "${file}" NAME)
    string(MAKE_C_IDENTIFIER "${name}" symbol)
    if(DEFINED arg_SYMBOL)
      set(symbol ${arg_SYMBOL})
    endif()
    _kiln_embed_file(${target} "${file}" ${symbol} "${host}" ${includes} ${defines})
  endforeach()
endfunction()

cmake_policy(POP)
