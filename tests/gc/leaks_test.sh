#!/usr/bin/env bash
# MMX_LEAKS finds what each line of leak_cases says: the blocks, their bytes, and the indirect ones.
cases=$(realpath "$(dirname "$0")/leak_cases")
source "$(dirname "$0")/../report/harness.sh"

leaky=$TEST_BUILD/gc/leaky_helper plugin=$TEST_BUILD/gc/.libs/leaky_plugin.so
mmx=$TEST_BUILD/../src/cli/mmx

# scan STATUS [NAME=VALUE...] COMMAND...: into r.json.
scan() {
    rm -f r.json
    run "$1" MMX_OUTPUT=r.json "${@:2}"
    expect 0 . err
}

while read -r name blocks bytes indirect; do
    arguments=("$name")
    [[ $name != plugin ]] || arguments+=("$plugin")
    for strategy in segregated debug best-fit bitmap gc; do
        scan $((blocks ? 23 : 0)) MMX_LEAKS=fail MMX_STRATEGY=$strategy MMX_COLLECT=never \
            "$leaky" "${arguments[@]}"
        claim=".blocks == $blocks, .indirect_blocks == $indirect, .blocks == sum(.sizes[].blocks)"
        [[ $strategy != debug ]] || claim+=", .bytes == $bytes, .bytes == sum(.sites[]?.bytes)"
        [[ $strategy != segregated ]] || claim+=", .bytes == $bytes"
        holds r.json ".leaks | $claim"
    done
done <"$cases"

echo "== the text, and the exit status"
run 0 MMX_LEAKS=1 "$leaky" list
expect 1 '^Scan at exit: lost 32,000 B in 1,000 blocks; still reachable, 32,[0-9]* B in 1,00. blocks\.$' err
expect 1 '^Other lost blocks point to 31,968 B in 999 blocks of those lost\.$' err
expect 1 '^ *32,000 *1,000  32 B$' err
expect 1 '^MMX_PROFILE=all or MMX_STRATEGY=debug shows where' err
run 23 MMX_LEAKS=fail MMX_STATS=off "$leaky" tls
expect 1 '^mmx: .* exit 23 after .*; lost 192 B in 1 block$' err
run 7 MMX_LEAKS=fail "$leaky" failing
run 23 MMX_LEAKS=fail timeout 100 "$leaky" list
expect 1 '^Scan at exit: lost 32,000 B' err
run 0 "$leaky" list
expect 0 '^Scan' err
run 0 MMX_STRATEGY=debug MMX_LEAKS=off "$leaky" list
expect 0 '^Scan' err

echo "== call sites"
for setting in MMX_STRATEGY=debug MMX_PROFILE=all; do
    run 0 MMX_LEAKS=1 "$setting" "$leaky" cycle
    expect 1 '^ *lost bytes *blocks  function < its callers$' err
    grep -q '^ *[0-9]* *[1-4]  .*cycle.* < main' err || fail "no site:" "$(cat err)"
    expect 0 'other sites' err
done

echo "== on demand"
scan 0 MMX_LEAKS=1 MMX_SIGNAL=USR2 "$leaky" signalled
holds r.json '.leaks.blocks == 1000'
expect 1 '"reason":"signal"' r.json

echo "== a heap that cannot be scanned fails the run"
# shellcheck disable=SC2016 # for the shell that is run
run 23 MMX_LEAKS=fail dash -c 'ulimit -n 3'
expect 1 '^Scan at exit: leaks unknown, since /proc cannot be read\.$' err

[[ -x $mmx ]] || exit 0
echo "== through mmx view"
scan 0 MMX_STRATEGY=debug "$leaky" plain
"$mmx" view r.json >text
expect 1 '^Scan at exit: lost 105,910,320 B in 6 blocks; ' text
expect 1 '^ *144 *3  48 B$' text
grep -q '^ *104,857,600 *1  .*plain leaky_helper.c:[0-9]* < main' text || fail "no line:" "$(cat text)"
expect 0 'sampled' text
"$mmx" view r.json -o page.html
expect 1 '"site":"[^"]*plain leaky_helper.c:[0-9]* .u003c main' page.html
jq -c '.leaks.sites[0].stack = 1000000' r.json >damaged.json
! "$mmx" view damaged.json 2>err || fail "a damaged report was read"
expect 1 'leaks.sites\[0\].stack names no stack' err
