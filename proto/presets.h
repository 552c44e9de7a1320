// The engine that stands for each preset of DLSS, for the NGX adapter and the settings alike. Plain C.
#pragma once

#include <stdlib.h>
#include <strings.h>

// NOLINTBEGIN(modernize-use-nullptr): C has none
// By NGX's numbers: A to G are 1 to 7, and J to M are 10 to 13. Null for any other.
static inline const char* d4r_engine_of_preset(unsigned long preset) {
  if (preset == 12 || preset == 13) return "M";
  if (preset == 10 || preset == 11) return "K";
  return preset >= 1 && preset <= 7 ? "E" : NULL;
}

// By a preset's letter, number or generation, in any letter case; or Q, which stands for no preset. Null for
// any other text.
static inline const char* d4r_engine_of_model(const char* model) {
  if (strcasecmp(model, "Q") == 0) return "Q";
  if (strcasecmp(model, "DLSS4.5") == 0) return "M";
  if (strcasecmp(model, "DLSS4") == 0 || strcasecmp(model, "transformer") == 0) return "K";
  if (strcasecmp(model, "DLSS3") == 0 || strcasecmp(model, "CNN") == 0) return "E";
  const int letter = model[0] | ('a' - 'A');
  if (letter >= 'a' && letter <= 'z' && model[1] == 0) return d4r_engine_of_preset(letter - 'a' + 1);
  char* end = NULL;
  const unsigned long preset = strtoul(model, &end, 10);
  return *end == 0 ? d4r_engine_of_preset(preset) : NULL;
}
// NOLINTEND(modernize-use-nullptr)
