# shellcheck shell=bash
# Sourced by the scripts beside it. Progress goes to stderr, so that stdout stays the caller's.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${BUILD_DIR:-$root/build}
[[ $build == /* ]] || build=$PWD/$build
# shellcheck disable=SC2034 # for the scripts
library=$build/src/.libs/libmmx.so
mmx=$build/src/cli/mmx

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 2
}

# quietly COMMAND...: shows the command's output only if it fails, and then stops the script.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    echo "$output" >&2
    die "failed: $*"
}

# install_packages PACKAGE...: installs the Debian packages that are missing. On other systems it
# does nothing, and a missing tool shows when it is called.
install_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "installing ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    apt=(flock "$root/scripts/common.sh" "${apt[@]}") # scripts may run side by side
    quietly "${apt[@]}" update
    quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# install_from_conda PACKAGE: into the build folder, and onto the PATH.
install_from_conda() {
    local prefix=$build/conda/$1
    if [[ ! -d $prefix/bin ]]; then
        command -v micromamba >/dev/null || die "install $1, or micromamba to fetch it"
        say "installing $1"
        quietly micromamba create -y -p "$prefix" -c conda-forge "$1"
    fi
    PATH=$prefix/bin:$PATH
}

# configure_in FOLDER [OPTION...]
configure_in() {
    local folder=$1
    shift
    install_packages gcc libc6-dev make autoconf automake libtool
    quietly flock "$root/configure.ac" autoreconf --install "$root" # remakes only what is stale
    mkdir -p "$folder"
    quietly env --chdir="$folder" "$root/configure" "$@"
}

build_library() {
    if [[ ! -f $build/Makefile ]]; then
        say "building in $build"
        configure_in "$build"
    fi
    quietly make -C "$build" config.h
    quietly make -C "$build/src" -j "$(nproc)"
}

# Only the mmx command needs these.
install_command_libraries() {
    install_packages pkg-config libdw-dev libglib2.0-dev libiberty-dev libjansson-dev
}

build_command() {
    install_command_libraries
    # The folder may have been configured before they were installed.
    [[ -x $mmx ]] || configure_in "$build" --enable-command
    build_library
    quietly make -C "$build/src/cli" -j "$(nproc)"
}

# The programs that both the tests and the benchmark run.
install_workloads() {
    install_packages g++ jq lua5.4 perl python3 sqlite3
}

install_check() {
    install_packages check pkg-config g++
}

# What `make check` needs.
install_suite() {
    install_check
    install_command_libraries
    install_workloads
    # redis-tools holds the server too; the redis-server package would start a system service.
    install_packages bash-completion git redis-tools
}

# build_test_programs FOLDER PROGRAM...: in a configured FOLDER, with the library.
build_test_programs() {
    local folder=$1
    shift
    quietly make -C "$folder/src" -j "$(nproc)"
    quietly make -C "$folder/tests/support" -j "$(nproc)" check
    quietly make -C "$folder/tests" -j "$(nproc)" "$@"
}

# For tests/support/preload, which proves that the library has taken over before it runs a program.
# shellcheck disable=SC2120 # the programs are optional
prepare_preload() {
    install_check
    [[ -f $build/Makefile ]] || configure_in "$build"
    build_test_programs "$build" "$@"
    export LIBMMX=$library TEST_BUILD=$build/tests
    # shellcheck disable=SC2034 # for the scripts
    preload=$root/tests/support/preload
}

# choose KIND "NAME..." [NAME...]: sets `chosen` to the given names, or to all if none is given.
choose() {
    local kind=$1 all=$2 name
    shift 2
    for name; do
        [[ $name != *\ * && " $all " == *" $name "* ]] || die "no $kind '$name'; there are: $all"
    done
    # shellcheck disable=SC2034 # for the scripts
    read -ra chosen <<<"${*:-$all}"
}
