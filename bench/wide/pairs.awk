# Counts pairs of words, and lists the lines that each word is on.
{
    for (i = 1; i < NF; i++) {
        pairs[$i " " $(i + 1)]++
        lines[$i] = lines[$i] "," NR
    }
}
END {
    for (word in lines) total += split(lines[word], numbers, ",")
    print length(pairs), total
}
