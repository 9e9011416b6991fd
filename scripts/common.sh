# shellcheck shell=bash
# Sourced by the scripts beside it. Progress goes to stderr, so that stdout stays the caller's.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${BUILD_DIR:-$root/build}
[[ $build == /* ]] || build=$PWD/$build
# shellcheck disable=SC2034 # for the scripts
library=$build/src/.libs/libmmx.so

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
    quietly "${apt[@]}" update
    quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# configure_in FOLDER [OPTION...]
configure_in() {
    local folder=$1
    shift
    install_packages gcc libc6-dev make autoconf automake libtool
    [[ -x $root/configure ]] || quietly autoreconf --install "$root"
    mkdir -p "$folder"
    quietly env --chdir="$folder" "$root/configure" "$@"
}

build_library() {
    if [[ ! -f $build/Makefile ]]; then
        say "building in $build"
        configure_in "$build"
    fi
    quietly make -C "$build" -j "$(nproc)"
}

# The programs that both the tests and the benchmark run.
install_workloads() {
    install_packages g++ jq lua5.4 perl python3 sqlite3
}

install_check() {
    install_packages check pkg-config g++
}
