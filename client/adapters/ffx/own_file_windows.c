#include <string.h>
#include <windows.h>
// After windows.h.
#include <tlhelp32.h>

#include "client/adapters/ffx/own_file.h"
#include "client/adapters/games_dll.h"
#include "client/adapters/this_dll.h"

#define LOADER L"amd_fidelityfx_loader_dx12.dll"
#define UPSCALER L"amd_fidelityfx_upscaler_dx12.dll"

// What SDK 2's loader opens. We go there directly, since its copy might look for them beside itself.
static const wchar_t* const effect_files[FFX_EFFECTS] = {
    [FFX_UPSCALING] = UPSCALER,
    [FFX_FRAME_GENERATION] = L"amd_fidelityfx_framegeneration_dx12.dll",
    [FFX_SWAP_CHAIN_D3D12] = L"amd_fidelityfx_framegeneration_dx12.dll",
    [FFX_DENOISER] = L"amd_fidelityfx_denoiser_dx12.dll",
    [FFX_RADIANCE_CACHE] = L"amd_fidelityfx_radiancecache_dx12.dll",
};

const char* ffx_load_own_file(ffx_effect effect, ffx_functions* functions) {
  wchar_t own_path[D4R_PATH_CHARS];
  const wchar_t* name = d4r_this_dll_path(own_path);
  const wchar_t* effect_file = effect < FFX_EFFECTS && d4r_this_dll_is(LOADER) ? effect_files[effect] : NULL;
  const bool is_effect_file = effect_file && d4r_game_has_dll(effect_file);
  HMODULE module;
  const char* fault = d4r_load_games_dll(is_effect_file ? effect_file : name,
                                         !is_effect_file || effect == FFX_UPSCALING, &module);
  if (fault) return fault;
  *functions = (ffx_functions){
      (void*)GetProcAddress(module, "ffxConfigure"), (void*)GetProcAddress(module, "ffxCreateContext"),
      (void*)GetProcAddress(module, "ffxDestroyContext"), (void*)GetProcAddress(module, "ffxDispatch"),
      (void*)GetProcAddress(module, "ffxQuery")};
  if (module != (HMODULE)&__ImageBase && ffx_is_complete(functions)) return NULL;
  FreeLibrary(module);
  return "the game's own DLL is not one of FidelityFX";
}

// By the name in its table of exports, which stays when a game renames the file.
static bool is_amds_loader(const MODULEENTRY32W* entry) {
  static const char stem[] = "amd_fidelityfx_loader";
  HMODULE held;
  if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (const wchar_t*)entry->modBaseAddr,
                          &held)) {
    return false;
  }
  bool is_loader = false;
  if (GetProcAddress(held, "ffxCreateContext")) {
    const char* base = (const char*)held;
    const IMAGE_NT_HEADERS* headers = (const void*)(base + ((const IMAGE_DOS_HEADER*)base)->e_lfanew);
    const IMAGE_EXPORT_DIRECTORY* exports =
        (const void*)(base +
                      headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress);
    is_loader = _strnicmp(base + exports->Name, stem, strlen(stem)) == 0;
  }
  FreeLibrary(held);
  return is_loader;
}

bool ffx_stands_in_for_vulkan(void) { return d4r_this_dll_is(L"amd_fidelityfx_vk.dll"); }

// The loader reaches us by a jump, so the return address does not tell. That it is loaded must do.
ffx_caller ffx_find_caller(void) {
  if (!d4r_this_dll_is(UPSCALER)) return FFX_CALLED_BY_GAME;
  ffx_caller caller = FFX_CALLED_BY_GAME;
  HANDLE modules = CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, 0);
  if (modules == INVALID_HANDLE_VALUE) return FFX_CALLED_BY_LOADER;
  MODULEENTRY32W entry = {.dwSize = sizeof entry};
  for (BOOL more = Module32FirstW(modules, &entry); more; more = Module32NextW(modules, &entry)) {
    if (!is_amds_loader(&entry)) continue;
    const bool is_copy = _wcsnicmp(entry.szModule, D4R_COPY_PREFIX, wcslen(D4R_COPY_PREFIX)) == 0;
    caller = is_copy ? FFX_CALLED_BY_FALLBACK : FFX_CALLED_BY_LOADER;
  }
  CloseHandle(modules);
  return caller;
}
