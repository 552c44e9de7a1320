#include "client/adapters/games_dll.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "client/adapters/this_dll.h"

#define WINE_MARK "Wine builtin DLL"  // follows the DOS header

// A file that is missing, or is itself one of ours, is not.
static bool is_games_file(const wchar_t* path) {
  FILE* file = _wfopen(path, L"rb");
  if (!file) return false;
  char start[sizeof(IMAGE_DOS_HEADER) + sizeof WINE_MARK];
  const bool whole = fread(start, sizeof start, 1, file) == 1;
  (void)fclose(file);
  return whole && memcmp(start + sizeof(IMAGE_DOS_HEADER), WINE_MARK, sizeof WINE_MARK) != 0;
}

static uint64_t hash_of(const wchar_t* path) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325);  // FNV-1a
  for (; *path; ++path) hash = (hash ^ towlower(*path)) * UINT64_C(0x100000001b3);
  return hash;
}

static bool make_copy(const wchar_t* path, wchar_t copy[D4R_PATH_CHARS]) {
  wchar_t folder[MAX_PATH + 1];
  wchar_t partial[MAX_PATH];
  const DWORD length = GetTempPathW(MAX_PATH + 1, folder);
  if (length == 0 || length > MAX_PATH) return false;
  (void)swprintf(copy, D4R_PATH_CHARS, L"%ls" D4R_COPY_PREFIX L"%016llx.dll", folder, hash_of(path));
  if (GetModuleHandleW(copy)) return true;
  if (!GetTempFileNameW(folder, L"d4r", 0, partial)) return false;
  const bool copied = CopyFileW(path, partial, FALSE) && SetFileAttributesW(partial, FILE_ATTRIBUTE_NORMAL);
  // This fails while the game runs twice. The other one's copy is as good.
  if (!copied || !MoveFileExW(partial, copy, MOVEFILE_REPLACE_EXISTING)) DeleteFileW(partial);
  return copied;
}

// What the file imports is looked for in `folder` too.
static HMODULE load_with_imports(const wchar_t* path, const wchar_t* folder) {
  DLL_DIRECTORY_COOKIE added = AddDllDirectory(folder);
  HMODULE module = LoadLibraryExW(path, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (added) RemoveDllDirectory(added);
  return module ? module : LoadLibraryW(path);
}

typedef struct {
  wchar_t folder[D4R_PATH_CHARS];
  wchar_t path[2 * D4R_PATH_CHARS];
} location;

static bool locate(const wchar_t* name, location* found) {
  *d4r_this_dll_path(found->folder) = 0;
  (void)swprintf(found->path, ARRAYSIZE(found->path), L"%ls%ls", found->folder, name);
  return is_games_file(found->path);
}

bool d4r_game_has_dll(const wchar_t* name) {
  location file;
  return locate(name, &file);
}

const char* d4r_load_games_dll(const wchar_t* name, bool has_our_name, HMODULE* module) {
  location file;
  wchar_t copy[D4R_PATH_CHARS];
  if (!locate(name, &file)) return "the game has no DLL of its own";
  if (has_our_name && !make_copy(file.path, copy)) return "the game's own DLL cannot be copied to %TEMP%";
  *module = load_with_imports(has_our_name ? copy : file.path, file.folder);
  return *module ? NULL : "the game's own DLL does not load";
}
