# Runs during `cmake --install`, and stops it before it overwrites or hides a CLBlast.
# Under DESTDIR, only the system below that folder counts.
cmake_policy(VERSION 3.21)

# Sets <result> to the files in a folder that match any of the patterns, without dangling links.
function(files_in result folder)
  # The folder's own name is no pattern.
  string(REGEX REPLACE "([[*?])" "[\\1]" literal "$ENV{DESTDIR}${folder}")
  set(files "")
  foreach(pattern IN LISTS ARGN)
    file(GLOB matches LIST_DIRECTORIES false "${literal}/${pattern}")
    foreach(file IN LISTS matches)
      if(EXISTS "${file}")
        list(APPEND files "${file}")
      endif()
    endforeach()
  endforeach()
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

# Sets <result> to a file of CLBlast's in one of the folders, or to nothing. Ours have the same
# names, and are told apart by their contents.
function(find_clblast result)
  set(${result} "" PARENT_SCOPE)
  foreach(folder IN LISTS ARGN)
    files_in(files "${folder}" libclblast.* clblast.dll clblast.lib clblast_c.h)
    foreach(file IN LISTS files)
      file(STRINGS "${file}" mark REGEX "OxBlastVersion|Part of oxblast" LIMIT_COUNT 1)
      if(mark STREQUAL "")
        set(${result} "${file}" PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endforeach()
endfunction()

# Follows the links in a path whose end may not exist yet.
function(resolve result path)
  cmake_path(GET path PARENT_PATH parent)
  if(EXISTS "${path}" OR parent STREQUAL path)
    file(REAL_PATH "${path}" path)
  else()
    cmake_path(GET path FILENAME name)
    resolve(parent "${parent}")
    cmake_path(APPEND parent "${name}" OUTPUT_VARIABLE path)
  endif()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

function(is_among result folder)
  resolve(folder "$ENV{DESTDIR}${folder}")
  set(${result} FALSE PARENT_SCOPE)
  foreach(other IN LISTS ARGN)
    resolve(other "$ENV{DESTDIR}${other}")
    if(other STREQUAL folder)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# The folders in which every program looks for its libraries.
function(system_library_folders result architecture)
  set(folders "")
  foreach(prefix "" /usr /usr/local)
    list(APPEND folders ${prefix}/lib ${prefix}/lib64 ${prefix}/lib/${architecture})
  endforeach()
  files_in(configurations /etc ld.so.conf ld.so.conf.d/*.conf)
  foreach(configuration IN LISTS configurations)
    file(STRINGS "${configuration}" listed REGEX "^/")
    list(APPEND folders ${listed})
  endforeach()
  list(TRANSFORM folders REPLACE "/+$" "")
  set(${result} "${folders}" PARENT_SCOPE)
endfunction()

function(protect_clblast libraries headers programs architecture)
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
  foreach(folder libraries headers programs)
    get_filename_component(${folder} "${${folder}}" ABSOLUTE BASE_DIR "${prefix}")
  endforeach()
  string(CONCAT ways_on "Nothing was installed. To go on, do one of these:\n"
    " - Install oxblast into a folder of its own, such as --prefix ~/.local\n"
    " - Remove CLBlast first. On Debian and Ubuntu, apt swaps it for oxblast's .deb.\n")

  find_clblast(clblast "${libraries}" "${headers}" "${programs}")
  if(clblast)
    message(FATAL_ERROR "oxblast would overwrite CLBlast:\n ${clblast}\n${ways_on}")
  endif()

  system_library_folders(system "${architecture}")
  # An earlier oxblast in the same place shows that the choice has been made.
  files_in(earlier "${libraries}" libclblast.*)
  is_among(is_system "${libraries}" ${system})
  if(NOT is_system OR earlier OR "$ENV{OXBLAST_SHADOW_CLBLAST}")
    return()
  endif()
  find_clblast(clblast ${system})
  if(clblast)
    message(FATAL_ERROR "oxblast would shadow CLBlast, or be shadowed by it:\n ${clblast}\n"
      "${ways_on} - Keep both: install again with OXBLAST_SHADOW_CLBLAST=1 in the environment.\n")
  endif()
endfunction()
