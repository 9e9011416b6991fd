AC_PREREQ([2.69])
AC_INIT([libmmx], [0.1.0])
AC_CONFIG_SRCDIR([src/base/compiler.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX dnl Only some tests are in C++; the library builds without it.
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
dnl libtool's own archive would not do: see src/archive.am.
AM_CONDITIONAL([BUILD_ARCHIVE], [test "$enable_static" = yes])
enable_static=no
LT_INIT([disable-static])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [false])

# What differs between C libraries and their versions.
AC_SEARCH_LIBS([pthread_key_create], [pthread])
AC_SEARCH_LIBS([dlsym], [dl])
AC_CHECK_HEADERS([sys/single_threaded.h])
AC_CHECK_FUNCS([on_exit mallinfo mallinfo2 _IO_list_lock __register_atfork __cxa_thread_atexit_impl])

# For the library, the tests and the linters alike. No source includes config.h itself.
AC_SUBST([AM_CPPFLAGS],
         ['-include $(top_builddir)/config.h -D_GNU_SOURCE -U_FORTIFY_SOURCE -I$(top_srcdir)/src'])
AM_CPPFLAGS="$AM_CPPFLAGS"' -I$(top_srcdir)/include'

# Without -fno-builtin, GCC turns calloc's malloc and memset into a call to calloc, and Clang
# deletes the allocations that a test makes.
COMMON_CFLAGS="-std=gnu11 -fno-builtin"
MMX_ADD_FLAGS([COMMON_CFLAGS], [-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
                                -Wpointer-arith -Wundef -Wvla])
# WERROR=-Werror is for make alone, from its environment; in CFLAGS it would upset the checks here.
AC_SUBST([COMMON_CFLAGS], ["$COMMON_CFLAGS \$(WERROR)"])

# Distributions turn on by default some instructions that every malloc and free would pay for.
LIBRARY_CFLAGS="-fvisibility=hidden"
MMX_ADD_FLAGS([LIBRARY_CFLAGS], [-fno-plt -fno-stack-protector -fcf-protection=none])
# The profile unwinds through the library's own frames.
MMX_ADD_FLAGS([LIBRARY_CFLAGS], [-fasynchronous-unwind-tables])
AC_SUBST([LIBRARY_CFLAGS])

MMX_LTO
MMX_CHECK
MMX_COMMAND

AC_CONFIG_FILES([mmx.pc Makefile include/Makefile src/Makefile src/cli/Makefile man/Makefile
                 tests/Makefile tests/support/Makefile tests/api/Makefile tests/cli/Makefile
                 tests/entry/Makefile tests/field/Makefile tests/gc/Makefile])
AC_OUTPUT
