#include "client/log/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "client/log/lock.h"

#ifndef _WIN32
#include "proto/log_file.h"
#endif

#define PREFIX "d4r: "
#define REMEMBERED_LINES 16
#define MOST_TIMES 4

typedef struct {
  char text[D4R_LOG_LINE_BYTES];
  unsigned times;
} remembered_line;

typedef struct {
  remembered_line lines[REMEMBERED_LINES];
  unsigned oldest;
  const remembered_line* previous;
} memory;

static d4r_mutex lock = D4R_MUTEX_INIT;
static memory of_lines;
static memory of_events;

static bool is_worth_writing(memory* recent, const char* line) {
  d4r_lock(&lock);
  remembered_line* same = NULL;
  for (unsigned i = 0; i < REMEMBERED_LINES && !same; ++i) {
    if (strcmp(recent->lines[i].text, line) == 0) same = &recent->lines[i];
  }
  if (!same) {
    same = &recent->lines[recent->oldest++ % REMEMBERED_LINES];
    memcpy(same->text, line, sizeof same->text);
    same->times = 0;
  }
  const bool worth = same->times == 0 || (same != recent->previous && same->times < MOST_TIMES);
  same->times += worth;
  recent->previous = same;
  d4r_unlock(&lock);
  return worth;
}

// Returns the end of the text.
static char* make_printable(char* text) {
  for (; *text; ++text) {
    if ((unsigned char)*text < ' ' || *text == 0x7f) *text = '?';
  }
  return text;
}

// The file is opened for each line, so that none of the game's children inherits it. Writers take no lock,
// which could stall a game: those that meet at the limit may each pass it by a line.
#ifdef _WIN32
static void append_to_launch_log(const char* line, size_t bytes) {
  // Wine takes a name that begins with a slash as Linux's.
  wchar_t path[1024];
  const DWORD length = GetEnvironmentVariableW(L"" D4R_LOG_VARIABLE, path, ARRAYSIZE(path));
  if (length == 0 || length >= ARRAYSIZE(path)) return;
  HANDLE file = CreateFileW(path, FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                            NULL, OPEN_EXISTING, 0, NULL);
  if (file == INVALID_HANDLE_VALUE) return;
  DWORD written = 0;
  if (GetFileType(file) == FILE_TYPE_DISK && GetFileSize(file, NULL) < D4R_LOG_FILE_BYTES)
    WriteFile(file, line, (DWORD)bytes, &written, NULL);
  CloseHandle(file);
}
#else
static void append_to_launch_log(const char* line, size_t bytes) {
  const char* path = getenv(D4R_LOG_VARIABLE);
  if (path) d4r_append_to_log_file(path, line, bytes);
}
#endif

void d4r_log_event(const char* event, const char* text) {
  char entry[D4R_LOG_LINE_BYTES] = "";
  if (snprintf(entry, sizeof entry, "%s %s", event, text) < 0) return;
  make_printable(entry);
  if (!is_worth_writing(&of_events, entry)) return;
  char line[sizeof entry + 24];
  const int bytes = snprintf(line, sizeof line, "%lld %s\n", (long long)time(NULL), entry);
  if (bytes > 0) append_to_launch_log(line, bytes);
}

static void write_to_stderr(const char* line) {
#ifdef _WIN32
  // A program without a console has no handle for it. This reaches Linux's, whatever WINEDEBUG says.
  int (*to_linux)(const char*) = (void*)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "__wine_dbg_output");
  if (to_linux) {
    to_linux(line);
    return;
  }
#endif
  (void)fputs(line, stderr);
}

void d4r_log_list(const d4r_log_sink* sink, const char* format, va_list arguments) {
  char line[D4R_LOG_LINE_BYTES] = PREFIX;
  (void)vsnprintf(line + strlen(PREFIX), sizeof line - sizeof PREFIX, format, arguments);
  d4r_log_event(D4R_EVENT_NOTE, line + strlen(PREFIX));
  *make_printable(line) = '\n';
  if (!is_worth_writing(&of_lines, line)) return;
  const bool to_game = sink && sink->callback;
  if (to_game) sink->deliver(sink->callback, line);
  if (!to_game || !sink->nowhere_else) write_to_stderr(line);
}

void d4r_log(const d4r_log_sink* sink, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  d4r_log_list(sink, format, arguments);
  va_end(arguments);
}
