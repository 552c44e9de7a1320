// Included before every source that enters a game. glibc 2.32 and 2.34 gave these functions new versions when
// they moved into libc; this binds the old ones, which every later glibc keeps.
#pragma once

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define D4R_BIND_OLD(name, version) __asm__(".symver " #name ", " #name "@GLIBC_" version);
D4R_BIND_OLD(dladdr, "2.2.5")
D4R_BIND_OLD(dlclose, "2.2.5")
D4R_BIND_OLD(dlerror, "2.2.5")
D4R_BIND_OLD(dlinfo, "2.3.3")
D4R_BIND_OLD(dlopen, "2.2.5")
D4R_BIND_OLD(dlsym, "2.2.5")
D4R_BIND_OLD(pthread_cond_clockwait, "2.30")
D4R_BIND_OLD(pthread_condattr_setclock, "2.3.3")
D4R_BIND_OLD(pthread_create, "2.2.5")
D4R_BIND_OLD(pthread_detach, "2.2.5")
D4R_BIND_OLD(pthread_join, "2.2.5")
D4R_BIND_OLD(pthread_mutex_clocklock, "2.30")
D4R_BIND_OLD(pthread_mutex_trylock, "2.2.5")
D4R_BIND_OLD(pthread_once, "2.2.5")
D4R_BIND_OLD(pthread_setname_np, "2.12")
D4R_BIND_OLD(pthread_sigmask, "2.2.5")
D4R_BIND_OLD(sem_init, "2.2.5")
D4R_BIND_OLD(sem_post, "2.2.5")
D4R_BIND_OLD(sem_wait, "2.2.5")
#undef D4R_BIND_OLD
#endif
