# MMX_ADD_FLAGS(VARIABLE, FLAGS): appends each flag that the C compiler takes without complaint.
AC_DEFUN([MMX_ADD_FLAGS], [
mmx_saved_cflags=$CFLAGS
for mmx_flag in $2; do
    AC_MSG_CHECKING([whether $CC takes $mmx_flag])
    CFLAGS="$mmx_saved_cflags -Werror $mmx_flag"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([extern int probe;])],
                      [AC_MSG_RESULT([yes]); $1="$$1 $mmx_flag"],
                      [AC_MSG_RESULT([no])])
done
CFLAGS=$mmx_saved_cflags
])

# MMX_LTO: sets LTO_FLAGS, if the compiler, the archiver and the linker all support it.
# LTO_PARTIAL_FLAGS is what GCC needs for `-r` to give machine code.
AC_DEFUN([MMX_LTO], [
AC_ARG_ENABLE([lto], [AS_HELP_STRING([--disable-lto], [build without link-time optimisation])])
AC_MSG_CHECKING([for link-time optimisation])
LTO_FLAGS=
if test "$enable_lto" != no; then
    echo 'int main(void) { return 0; }' >conftest.c
    for mmx_flag in -flto=auto -flto; do
        if { $CC $CFLAGS $mmx_flag -c conftest.c && $AR cr conftest.a conftest.$OBJEXT &&
             $RANLIB conftest.a && $CC $CFLAGS $LDFLAGS $mmx_flag -o conftest conftest.a
           } >&AS_MESSAGE_LOG_FD 2>&1; then
            LTO_FLAGS=$mmx_flag
            break
        fi
    done
    mmx_flag=-flinker-output=nolto-rel
    $CC $CFLAGS $LTO_FLAGS $mmx_flag -r -nostdlib -o conftest conftest.$OBJEXT \
        >&AS_MESSAGE_LOG_FD 2>&1 && LTO_PARTIAL_FLAGS=$mmx_flag
    rm -f conftest conftest.*
fi
AC_MSG_RESULT([${LTO_FLAGS:-no}])
AC_SUBST([LTO_FLAGS])
AC_SUBST([LTO_PARTIAL_FLAGS])
])

# MMX_PKG_CONFIG: only the one for the host, since the build machine's libraries are no use to a
# cross build.
AC_DEFUN([MMX_PKG_CONFIG], [AC_CHECK_PROGS([PKG_CONFIG], [${ac_tool_prefix}pkg-config], [false])])

# MMX_CHECK: looks for the Check framework, which only the tests need. PKG_CHECK_MODULES would
# make pkg-config a requirement of every build.
AC_DEFUN([MMX_CHECK], [
AC_ARG_VAR([CHECK_CFLAGS], [compiler flags for Check, overriding pkg-config])
AC_ARG_VAR([CHECK_LIBS], [linker flags for Check, overriding pkg-config])
AC_REQUIRE([MMX_PKG_CONFIG])
AC_MSG_CHECKING([for Check])
if test -z "$CHECK_LIBS" && $PKG_CONFIG --exists check; then
    CHECK_CFLAGS=`$PKG_CONFIG --cflags check`
    CHECK_LIBS=`$PKG_CONFIG --libs check`
fi
AC_MSG_RESULT([${CHECK_LIBS:-no}])
AM_CONDITIONAL([HAVE_CHECK], [test -n "$CHECK_LIBS"])
])

# MMX_COMMAND: looks for what the mmx command needs. Without that, the library is built alone.
AC_DEFUN([MMX_COMMAND], [
AC_REQUIRE([MMX_PKG_CONFIG])
AC_ARG_ENABLE([command], [AS_HELP_STRING([--disable-command], [build the library without mmx])])
mmx_modules='glib-2.0 >= 2.68 jansson >= 2.14 libdw libelf'
mmx_has_command=no
AC_MSG_CHECKING([whether to build the mmx command])
if test "$enable_command" != no && $PKG_CONFIG --exists "$mmx_modules"; then
    COMMAND_CFLAGS=`$PKG_CONFIG --cflags "$mmx_modules" | sed 's/-I\//-isystem \//g'`
    COMMAND_LIBS="`$PKG_CONFIG --libs "$mmx_modules"` -liberty -lm"
    mmx_saved_libs=$LIBS
    LIBS="$COMMAND_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <libiberty/demangle.h>
                                     #include <malloc.h>],
                                    [return !cplus_demangle("", (int)mallinfo2().arena);])],
                   [mmx_has_command=yes])
    LIBS=$mmx_saved_libs
fi
AC_MSG_RESULT([$mmx_has_command])
mmx_needs='mmx needs glibc 2.33, pkg-config, GLib 2.68, jansson 2.14, libdw and libiberty'
case $mmx_has_command:$enable_command in
no:yes) AC_MSG_ERROR([$mmx_needs]) ;;
no:) AC_MSG_NOTICE([building the library alone: $mmx_needs]) ;;
esac
AC_SUBST([COMMAND_CFLAGS])
AC_SUBST([COMMAND_LIBS])
AM_CONDITIONAL([HAVE_COMMAND], [test $mmx_has_command = yes])
])
