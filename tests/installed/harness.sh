# shellcheck shell=bash
# Sourced by the tests of an installed libmmx, which they find as its users do: through the paths of
# the loader, pkg-config, man and the shell. `make installcheck` sets those.
# shellcheck disable=SC2034 # for the harness of the reports
LIBMMX=libmmx.so TEST_BUILD=.
source "$(dirname "${BASH_SOURCE[0]}")/../report/harness.sh"

top=$here/../..

# link PROGRAM SOURCE [OPTION...]: as docs/install.md says, with libmmx.a if an option is -static.
link() {
    local compiler libraries wanted=(--cflags --libs)
    read -ra compiler <<<"${CC:-cc} -std=c11"
    [[ $2 == *.c ]] || read -ra compiler <<<"${CXX:-c++} -std=c++17"
    [[ " ${*:3} " != *" -static "* ]] || wanted+=(--static)
    read -ra libraries < <(pkg-config "${wanted[@]}" mmx)
    "${compiler[@]}" -O1 -pthread -o "$@" "${libraries[@]}" || fail "cannot build $2"
}

# run_examples [OPTION...]: builds each with those, and runs it in an empty folder.
run_examples() {
    local source name
    for source in "$top"/examples/api/*.{c,cc}; do
        name=${source##*/}
        mkdir "$name"
        link "$name/example" "$source" -Wall -Wextra -Wpedantic -Werror "$@"
        (cd "$name" && run 0 ./example && expect 1 '^mmx: example (pid [0-9]*), exit 0 ' err)
    done
}

# A C++ program that does not name malloc, or anything else of ours.
write_unaware_program() {
    echo 'int *volatile kept; int main() { kept = new int[1000000](); }' >unaware.cc
}
