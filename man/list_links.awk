# Usage: awk -f list_links.awk PAGE.3...
# Prints "NAME.3 PAGE.3" for each name in a page's NAME section that has no page of its own.

FNR == 1 {
    page = FILENAME
    sub(/.*\//, "", page)
    is_page[page] = 1
}

/^\.SH/ {
    in_names = $2 == "NAME"
    next
}

in_names && !/^\./ {
    if (sub(/\\-.*/, "")) in_names = 0
    count = split($0, names, /[, ]+/)
    for (i = 1; i <= count; i++)
        if (names[i] != "") page_of[names[i] ".3"] = page
}

END {
    for (link in page_of)
        if (!(link in is_page)) print link, page_of[link]
}
