#!/usr/bin/env bash
# `man FUNCTION` shows a page that describes it, for every function of the headers.
source "$(dirname "$0")/harness.sh"

# Names that end in _slow or _ serve only the inline functions.
functions() {
    cat "$(pkg-config --variable=includedir mmx)"/mmx/*.h | grep -v '^#' | tr '\n' ' ' |
        grep -oP '\b(MMX_API|static inline)\b[^;{]*?\b\Kmmx_\w+(?=\((?!\*))' | grep -vE '_(slow)?$'
}

functions >names || fail "the headers declare no function"
mapfile -t names <names
man --where 3 "${names[@]}" >pages || fail "a function is in the NAME section of no page"
man --where 3 mmx 7 libmmx >>pages

while read -r page; do
    MANWIDTH=100 man --warnings --no-hyphenation --local-file "$page" >"${page##*/}.txt" 2>err
    expect 0 . err
done < <(sort -u pages)

while read -r name page; do
    sed -n '/^SYNOPSIS/,$p' "${page##*/}.txt" | grep -w "$name" >/dev/null ||
        fail "$page only names $name"
done < <(paste names pages | head -n ${#names[@]})
echo "${#names[@]} functions are in $(sort -u pages | wc -l) pages"
