# Sourced after common.sh: the workstation's kit for each shipped example, and its job.
# shellcheck shell=bash
# shellcheck disable=SC2154 # common.sh sets root and work.

web_examples=web/src/features/compose/examples
share="python -m mpi4py ../source/ci/delivery/share_example.py"
# The name, its strategy, a file that it writes, and its command, in which @ stands for the strategy.
examples=(
    "heat examples/heat/strategies/compressed.yaml out/*.h5 heat @ 128 20"
    "bundles examples/bundles/strategies/one_file.yaml out/all-001.nc bundles @ 24 13 1"
    "ocean examples/ocean/strategies/e.yaml out/*.nc ocean @ 72 48 4 1"
    "plasma examples/plasma/strategies/disks.yaml out/*.h5 plasma @ 16 20"
    "ripple examples/python/in_situ.yaml out/crests.h5 python -m mpi4py ../source/examples/python/ripple.py @"
    "web-heat $web_examples/heat.yaml out/history.h5 heat @ 128 20"
    "web-climate $web_examples/climate.yaml out/daily.nc $share climate @"
    "web-particles $web_examples/particles.yaml out/snapshot-100.h5 $share particles @"
)

dump() {
    case $1 in
    *.nc) "$root/ci/env" ncdump "$1" ;;
    *) "$root/ci/env" h5dump "$1" | sed -E 's/DATASET [0-9]+ /DATASET /g' ;; # An address in memory.
    esac | tail -n +2
}

# run_examples COMMAND...: COMMAND runs in each kit's folder, and must run its job.sh. EXAMPLES, a
# regular expression, chooses some by name.
run_examples() {
    local example name strategy written command file
    for example in "${examples[@]}"; do
        read -r name strategy written command <<<"$example"
        [[ $name =~ ${EXAMPLES:-.} ]] || continue
        step "the kit for $name"
        command=${command//@/../source/$strategy}
        rm -rf "kit-$name"
        # The job sees only the kit's folder, so the example's files are copied there.
        mkdir -p "kit-$name"/{source,expected}
        (cd "$root" && cp -r --parents examples "$web_examples" ci/delivery "$work/kit-$name/source")
        "$root/ci/env" tailrace kit workstation --out "kit-$name" --ranks-per-node 2 \
            --strategy "source/$strategy" --command "$command" &>/dev/null
        (cd "kit-$name" && "$@")
        # shellcheck disable=SC2086 # The command is a list of words, and the file a pattern.
        (cd "kit-$name/expected" && "$root/ci/env" mpiexec -n 2 $command >/dev/null &&
            for file in $written; do
                [ -s "$file" ] || fail "$name wrote no $file"
                cmp <(dump "$file") <(dump "../run/$file") || fail "$name's $file differs"
            done)
    done
}
