/* libc.h - reaches a function that only an optional feature calls. Linking it would make the loader
 * look it up at the start of every process. */
#ifndef MMX_LIBC_H
#define MMX_LIBC_H
#include <dlfcn.h>

#ifdef MMX_STATIC /* there may be no loader to ask */
#define MMX_LIBC(function) (&(function))
#else
#define MMX_LIBC(function) (__extension__(__typeof__(function) *) dlsym(RTLD_DEFAULT, #function))
#endif

#endif
