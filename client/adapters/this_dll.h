// The DLL that this code is in. One build stands in for each of the game's, under that one's name.
#pragma once

#include <wchar.h>
#include <windows.h>

#define D4R_PATH_CHARS 1024

extern IMAGE_DOS_HEADER __ImageBase;

// Wine gives the path of the file that we replace. Returns where the name starts in it.
static inline wchar_t* d4r_this_dll_path(wchar_t path[D4R_PATH_CHARS]) {
  const DWORD length = GetModuleFileNameW((HMODULE)&__ImageBase, path, D4R_PATH_CHARS);
  path[length < D4R_PATH_CHARS ? length : 0] = 0;
  wchar_t* separator = wcsrchr(path, L'\\');
  return separator ? separator + 1 : path;
}

static inline BOOL d4r_this_dll_is(const wchar_t* name) {
  wchar_t path[D4R_PATH_CHARS];
  return _wcsicmp(d4r_this_dll_path(path), name) == 0;
}
