// Deadlines in tests end hangs and judge no speed, so they stretch where a sanitizer slows the code.
#pragma once

namespace d4r {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr int kPatience = 10;
#else
inline constexpr int kPatience = 1;
#endif

}  // namespace d4r
