// A Windows game that writes what it was started with to NAME.txt in its working folder, where NAME is its
// own. As Launcher.exe it also starts game.exe, which is beside it, and passes its exit code on.
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

enum { kExitCode = 42, kMaxPath = 1024 };

// Imported, so that the game cannot start without a DLL of that name.
__declspec(dllimport) void ffxQuery(void);
void (*volatile imported)(void);

static void report(FILE* file, const char* key, const wchar_t* value) {
  char text[4 * kMaxPath] = "";
  WideCharToMultiByte(CP_UTF8, 0, value ? value : L"", -1, text, sizeof text, NULL, NULL);
  (void)fprintf(file, "%s=%s\n", key, text);
}

static int write_report(const wchar_t* path, int count, wchar_t** arguments) {
  FILE* file = _wfopen(path, L"wb");
  if (!file) return 1;
  imported = ffxQuery;
  const FARPROC own = GetProcAddress(GetModuleHandleA("amd_fidelityfx_dx12.dll"), "is_the_games_own");
  report(file, "upscaler", own ? L"own" : L"d4r");
  const wchar_t* wanted = _wgetenv(L"GAME_OPENS");
  const HMODULE opened = wanted ? LoadLibraryW(wanted) : NULL;
  report(file, "opened",
         !opened                                      ? L"nothing"
         : GetProcAddress(opened, "is_the_games_own") ? L"own"
         : GetProcAddress(opened, "NVSDK_NGX_VULKAN_Init") || GetProcAddress(opened, "d4r_cuda_create")
             ? L"d4r"
             : L"another");
  report(file, "ngx", LoadLibraryA("nvngx.dll") ? L"loaded" : L"absent");
  report(file, "python_path", _wgetenv(L"PYTHONPATH"));
  for (int i = 1; i < count; ++i) report(file, "argument", arguments[i]);
  return fclose(file);
}

static int run_game(const wchar_t* path) {
  STARTUPINFOW startup = {.cb = sizeof startup};
  PROCESS_INFORMATION game;
  DWORD code = 1;
  if (!CreateProcessW(path, NULL, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &game)) return 1;
  WaitForSingleObject(game.hProcess, INFINITE);
  GetExitCodeProcess(game.hProcess, &code);
  return (int)code;
}

int wmain(int count, wchar_t** arguments) {
  wchar_t path[kMaxPath];
  GetModuleFileNameW(NULL, path, kMaxPath);
  wchar_t* name = wcsrchr(path, L'\\') + 1;
  const BOOL is_launcher = wcscmp(name, L"Launcher.exe") == 0;
  if (write_report(is_launcher ? L"Launcher.txt" : L"game.txt", count, arguments) != 0) return 1;
  if (!is_launcher) return kExitCode;
  wcscpy(name, L"game.exe");
  return run_game(path);
}
