#!/usr/bin/env bash
# git builds a history, repacks it in several threads and reads it back.
source "$(dirname "$0")/harness.sh"

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE

for commit in {1..200}; do
    printf 'commit refs/heads/main\ncommitter A <a@example.org> %d +0000\ndata 0\n' "$commit"
    printf 'M 644 inline file%d\ndata <<END\n' $((commit % 7))
    seq "$commit" $((commit % 3 + 1)) $((commit * 20))
    echo END
done >history

same_as_glibc sh -ec '
    rm -rf repository
    git init -q -b main repository
    cd repository
    git fast-import --quiet <../history
    git repack -adfq --threads=4
    git fsck --strict
    git rev-parse HEAD'
same_as_glibc git -C repository log --patch --stat
