# Runs during `cmake --install`, and stops it before it overwrites or hides a CLBlast.
# Under DESTDIR, only the system below that folder counts.
cmake_policy(VERSION 3.21)

# Sets <result> to a file of CLBlast's in one of the folders, or to nothing. Ours have the same
# names, and are told apart by their contents.
function(find_clblast result)
  set(${result} "" PARENT_SCOPE)
  foreach(folder IN LISTS ARGN)
    set(folder "$ENV{DESTDIR}${folder}")
    file(GLOB files LIST_DIRECTORIES false "${folder}/libclblast.*" "${folder}/clblast.dll"
      "${folder}/clblast.lib" "${folder}/clblast_c.h")
    foreach(file IN LISTS files)
      if(EXISTS "${file}") # A link may dangle.
        file(STRINGS "${file}" mark REGEX "OxBlastVersion|Part of oxblast" LIMIT_COUNT 1)
        if(mark STREQUAL "")
          set(${result} "${file}" PARENT_SCOPE)
          return()
        endif()
      endif()
    endforeach()
  endforeach()
endfunction()

# The folders in which every program looks for its libraries.
function(system_library_folders result architecture)
  set(folders "")
  foreach(prefix "" /usr /usr/local)
    list(APPEND folders ${prefix}/lib ${prefix}/lib64 ${prefix}/lib/${architecture})
  endforeach()
  file(GLOB configurations "$ENV{DESTDIR}/etc/ld.so.conf" "$ENV{DESTDIR}/etc/ld.so.conf.d/*.conf")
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
  file(GLOB earlier "$ENV{DESTDIR}${libraries}/libclblast.*")
  if(NOT libraries IN_LIST system OR earlier OR "$ENV{OXBLAST_SHADOW_CLBLAST}")
    return()
  endif()
  find_clblast(clblast ${system})
  if(clblast)
    message(FATAL_ERROR "oxblast would shadow CLBlast, or be shadowed by it:\n ${clblast}\n"
      "${ways_on} - Keep both: install again with OXBLAST_SHADOW_CLBLAST=1 in the environment.\n")
  endif()
endfunction()
