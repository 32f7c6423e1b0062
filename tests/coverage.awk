# Turns `gcov -n` into a table of the lines run in each file of src/, and their total.
/^File / { file = substr($2, 2, length($2) - 2) }
/^Lines executed:/ && file ~ /^src\// {
    run = int(substr($2, length("executed:") + 1) * $4 / 100 + 0.5)
    printf "%-36s %5d of %5d  %5.1f%%\n", file, run, $4, 100 * run / $4
    all_run += run
    all += $4
}
/^Lines executed:/ { file = "" }
END {
    if (!all)
        exit 1
    printf "%-36s %5d of %5d  %5.1f%%\n", "src/", all_run, all, 100 * all_run / all
}
