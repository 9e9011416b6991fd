# Usage: awk -v version=VERSION -f make_page.awk strategies.h settings.def libmmx.7.in
# Copies the page, with an entry for each row of the settings table in place of @SETTINGS@,
# and of the strategies table in place of @STRATEGIES@.

function as_roff(text) {
    gsub(/-/, "\\-", text)
    return text
}

FILENAME ~ /strategies\.h$/ {
    split($0, pieces, "\"")
    if (/^ *ROW\(/) {
        strategy[++strategies] = pieces[2]
        strategy_list = strategy_list " " pieces[2]
    } else if (/^ *"/) {
        about[strategies] = about[strategies] pieces[2]
    }
    next
}

{ in_settings = FILENAME ~ /settings\.def$/ }

in_settings && /^MMX_SETTING\(/ {
    split($0, words, /[(,]/)
    name[++count] = words[2]
    strings = 0
}

in_settings && /^ *"/ {
    split($0, pieces, "\"")
    strings++
    if (strings == 1) fallback[count] = pieces[2]
    else if (strings == 2) values[count] = pieces[2] (/MMX_STRATEGY_LIST/ ? strategy_list : "")
    else help[count] = help[count] pieces[2]
}

in_settings { next }

/^@STRATEGIES@$/ {
    for (i = 1; i <= strategies; i++)
        printf ".TP\n.B %s\n%s\n", as_roff(strategy[i]), as_roff(about[i])
    next
}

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
