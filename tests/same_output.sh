#!/usr/bin/env bash
# same_output.sh FOLDER TOOLKIT...: builds with gcc and with clang, against each CUDA Toolkit and
# against none, and fails unless every build answers every example with the same bytes.
set -euo pipefail
folder=$1
shift

answers() {
    local smemplan=$1 targets=sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_120
    ask() {
        "$smemplan" "$@" 2>&1 || echo "status $?"
    }
    for layout in examples/*.smem.json examples/*/*.smem.json; do
        for format in text json svg; do
            ask plan "$layout" -t "$targets" -f "$format"
        done
        ask check "$layout" -t "$targets" -f sarif
        ask header "$layout" -t sm_90a
    done
    for format in text json; do
        ask fit examples/attention.smem.json --vary BM=16..256:16 --vary STAGES=1..8 -f "$format"
        ask occupancy --threads 192 --registers 72 -t "$targets" --sweep shared -f "$format"
        ask device --list -f "$format"
    done
    # Hard enough that the search stops on its count of work.
    awk 'BEGIN {
        print "id,lower,upper,size,alignment"
        for (i = 1; i <= 150; i++)
            print i "," i * 37 % 61 "," i * 37 % 61 + 1 + i * i % 17 "," 1 + i * i * 7919 % 997 "," 2 ^ (i % 6)
    }' | ask pack - --effort 300 -f json
}

mkdir -p "$folder"
rm -f "$folder/first.txt"
for compiler in gcc clang; do
    for toolkit in "$@" none; do
        if [[ $toolkit == none ]]; then
            cuda=(CUDA=0) name="no CUDA"
        else
            cuda=(CUDA=1 "CUDA_HOME=$toolkit")
            name=CUDA$("$toolkit/bin/nvcc" --version | sed -n 's/.*release\([^,]*\).*/\1/p')
        fi
        make -s -j"$(nproc)" BUILD="$folder/$compiler" CC=$compiler WERROR=-Werror "${cuda[@]}" \
            "$folder/$compiler/smemplan"
        answers "$folder/$compiler/smemplan" >"$folder/last.txt"
        if grep -E '^status ([2-9]|[0-9]{2,})$' -B3 "$folder/last.txt"; then
            exit 1
        fi
        [[ -e $folder/first.txt ]] || cp "$folder/last.txt" "$folder/first.txt"
        cmp "$folder/first.txt" "$folder/last.txt"
        echo "$compiler, $name: $(wc -c <"$folder/last.txt") bytes, $(sha256sum <"$folder/last.txt" | cut -c1-16)"
    done
done
echo "The output is the same from every build."
