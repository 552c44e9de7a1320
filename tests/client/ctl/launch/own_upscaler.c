// The FidelityFX DLL that game.c ships. d4r's has the first export too, and lacks the second.

__declspec(dllexport) void ffxQuery(void) {}
__declspec(dllexport) void is_the_games_own(void) {}
