#!/usr/bin/env bash
# What all the commands share: help, the manual, and messages about mistakes.
source "$(dirname "$0")/harness.sh"

mmx 0 --version
expect 1 '^mmx (libmmx) [0-9][0-9.]*$' out
mmx 2
expect 1 '^Usage: mmx COMMAND' err
mmx 0 --help
mapfile -t commands < <(sed -n 's/^  \([a-z]*\)  .*/\1/p' out)
[[ ${commands[*]} == "run compare view diff check" ]] || fail "the commands are ${commands[*]}"

echo "== the manual has every option"
sed 's/\\-/-/g' "$TEST_BUILD/../man/mmx.1" >manual
if grep '@[A-Z]*@' manual; then fail "a placeholder is left"; fi
MMX_VERBOSE=on LD_PRELOAD=$LIBMMX /bin/true 2>&1 | grep -oP 'MMX_\K[A-Z_]+' | tr A-Z_ a-z- >settings
for command in "${commands[@]}"; do
    mmx 0 help "$command"
    "$MMX" "$command" -h | cmp - out
    mv out "$command.help"
    mmx 0 "$command" --help
    expect_same_output "$command.help" out
    expect 1 "^Usage: mmx $command " out
    sed -n "/^\.SH MMX ${command^^}/,/^\.SH/p" manual >section
    grep -oP '^ +(-., )?--\K[a-z-]+' out | grep -vxE 'help|usage' >options
    while read -r option; do
        grep -q -- "--$option\b" section || grep -qx "$option" settings ||
            fail "the manual lacks mmx $command --$option"
    done <options
done

echo "== each of the library's settings is an option of run"
while read -r setting; do
    [[ $setting == format ]] || expect 1 "^ *\(-., \)\?--$setting=" run.help
done <settings

refuses 2 "unknown command 'comprae' (did you mean compare?)" comprae
refuses 2 'did you mean mmx run -- ls?' ls
refuses 2 "unknown command '\\\\x1b\[2J'" $'\e[2J'
refuses 2 "unrecognized option '--frobnicate'" compare --frobnicate true
refuses 2 'too few arguments' compare
refuses 2 'too many arguments' diff a b c
refuses 2 '--runs is given twice' compare -n 1 -n 2 true
refuses 125 'too few arguments' run --
refuses 125 '--output needs a value' run -o '' true

echo "== a full disk"
if "$MMX" --help >/dev/full 2>err; then fail "no failure"; fi
expect 1 'cannot write the output: No space' err
