# The library's file names on each platform, and what a static link needs beside it.
#
#   OXBLAST_CARGO_*   a file as cargo names it
#   OXBLAST_SHARED    the file that programs load
#   OXBLAST_LINK      the file that -lclblast finds: a link to it, or an import library
#   OXBLAST_STATIC    the static library

if(WIN32)
  set(OXBLAST_CARGO_SHARED clblast.dll)
  set(OXBLAST_SHARED clblast.dll)
  set(OXBLAST_SYSTEM_LIBRARIES advapi32 bcrypt dbghelp ntdll ole32 shell32 userenv ws2_32)
  if(MSVC)
    set(OXBLAST_CARGO_LINK clblast.dll.lib)
    set(OXBLAST_LINK clblast.lib)
    set(OXBLAST_CARGO_STATIC clblast.lib)
    set(OXBLAST_STATIC clblast_static.lib)
  else()
    set(OXBLAST_CARGO_LINK libclblast.dll.a)
    set(OXBLAST_LINK libclblast.dll.a)
    set(OXBLAST_CARGO_STATIC libclblast.a)
    set(OXBLAST_STATIC libclblast.a)
    list(APPEND OXBLAST_SYSTEM_LIBRARIES stdc++)
  endif()
else()
  set(OXBLAST_CARGO_SHARED libclblast${CMAKE_SHARED_LIBRARY_SUFFIX})
  set(OXBLAST_LINK ${OXBLAST_CARGO_SHARED})
  set(OXBLAST_CARGO_STATIC libclblast.a)
  set(OXBLAST_STATIC libclblast.a)
  if(APPLE)
    set(OXBLAST_SHARED libclblast.1.dylib)
    set(OXBLAST_SYSTEM_LIBRARIES c++)
  else()
    set(OXBLAST_SHARED libclblast.so.1)
    set(OXBLAST_SYSTEM_LIBRARIES stdc++ pthread rt util m ${CMAKE_DL_LIBS})
  endif()
endif()
set(OXBLAST_COMMAND oxblast${CMAKE_EXECUTABLE_SUFFIX})
set(OXBLAST_CBLAS liboxblast_cblas.so.0)
set(OXBLAST_CBLAS_LINK liboxblast_cblas.so)
