#!/usr/bin/env bash
# Call sites get their names, files and lines, and keep them when the program is gone.
source "$(dirname "$0")/harness.sh"

source=$here/../cli/symbols_subject.cc
line_that() {
    grep -n "// $1\$" "$source" | cut -d: -f1
}

# expect_stack FILE FRAME...: the innermost frames of the site that holds the most.
expect_stack() {
    printf '%s\n' "${@:2}" >expected
    jq -r --argjson depth $(($# - 1)) '.profile as $all | .peak.sites | max_by(.requested) |
        $all.frames[$all.stacks[.stack][:$depth][]] |
        [.name // "?", (.file // empty | sub(".*/"; "")), .line // empty] | join(" ")' "$1" >actual
    diff expected actual || fail "the stack differs"
}

with_lines=("make_row symbols_subject.cc $(line_that allocates)"
    "shop::Table<void*>::add symbols_subject.cc $(line_that inlines)"
    "main symbols_subject.cc $(line_that calls)")

g++ -O2 -g -fPIC -c "$source" -o subject.o
for placing in -no-pie -pie; do
    g++ $placing subject.o -o app
    mmx 0 run -o r.json ./app
    expect_stack r.json "${with_lines[@]}"
    grep -q "make_row symbols_subject.cc:$(line_that allocates)" err || fail "$(cat err)"
done

echo "== without the index of addresses, which Clang does not write"
objcopy --remove-section .debug_aranges app unindexed
mmx 0 run -qo unindexed.json ./unindexed
expect_stack unindexed.json "${with_lines[@]}"

echo "== with the debugging information in a file of its own"
objcopy --only-keep-debug app split.debug
objcopy --strip-all --add-gnu-debuglink=split.debug app split
mmx 0 run -qo split.json ./split
expect_stack split.json "${with_lines[@]}"

echo "== with symbols only, and with nothing"
objcopy --strip-debug app named
mmx 0 run -qo named.json ./named
expect_stack named.json 'shop::Table<void*>::add' main
objcopy --strip-all app bare
mmx 0 run -qo bare.json ./bare
expect_stack bare.json '?' '?'

echo "== a program that was rebuilt while it ran gets no wrong lines"
g++ subject.o -Wl,--build-id=0x01020304 -o rebuilt
cp app changing
mmx 0 run -qo changed.json --procs changing sh -c './changing; mv rebuilt changing'
expect_stack changed.json 'shop::Table<void*>::add' main

echo "== the saved report stands alone"
rm app
mmx 0 view r.json
grep -q "make_row symbols_subject.cc:$(line_that allocates)" out || fail "$(cat out)"
