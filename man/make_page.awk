# Usage: awk -v version=VERSION -f make_page.awk settings.def libmmx.7.in
# Copies the page, with an entry for each row of the settings table in place of @SETTINGS@.

function as_roff(text) {
    gsub(/-/, "\\-", text)
    return text
}

NR == FNR && /^MMX_SETTING\(/ {
    split($0, words, /[(,]/)
    name[++count] = words[2]
    strings = 0
}

NR == FNR && /^ *"/ {
    split($0, pieces, "\"")
    strings++
    if (strings == 1) fallback[count] = pieces[2]
    else if (strings == 2) values[count] = pieces[2]
    else help[count] = help[count] pieces[2]
}

NR == FNR { next }

/^@SETTINGS@$/ {
    for (i = 1; i <= count; i++) {
        printf ".TP\n.B MMX_%s\n%s\n.br\n", name[i], as_roff(help[i])
        printf "Values: %s.\nDefault:\n.BR %s .\n", as_roff(values[i]), as_roff(fallback[i])
    }
    next
}

{
    sub(/@VERSION@/, version)
    print
}
