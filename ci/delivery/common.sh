# Sourced by the tests of delivery: a work folder outside the checkout, and the workstation's kit.
# shellcheck shell=bash
# shellcheck source=ci/paths.sh
source "$(dirname "${BASH_SOURCE[0]}")/../paths.sh"

step() { printf '\n== %s\n' "$1"; }

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

# KEEP names a folder to work in and to leave.
enter_work_folder() {
    work=${KEEP:-$(mktemp -d)}
    [ -n "${KEEP:-}" ] || trap 'rm -rf --one-file-system "$work"' EXIT
    mkdir -p "$work"
    cd "$work" || exit
    work=$PWD
    export UCX_TLS=self,sm TAILRACE_HOME=$work/store
}

# A clone with the checkout's uncommitted changes to tracked files, as its branch main.
clone_source() {
    export TAILRACE_SOURCE=$work/source
    local edited
    edited=$(git -C "$root" stash create)
    rm -rf "$TAILRACE_SOURCE"
    git clone --quiet --shared --no-checkout "$root" "$TAILRACE_SOURCE"
    git -C "$TAILRACE_SOURCE" checkout --quiet -B main "${edited:-$(git -C "$root" rev-parse HEAD)}"
}

# The workstation's kit, with a tuned entry that shows in a report.
make_kit() {
    "$root/ci/env" tailrace site show workstation >workstation.yaml
    echo 'tuned: [{name: one-writer, settings: {rearrange: {io_ranks: 1}}}]' >>workstation.yaml
    "$root/ci/env" tailrace kit workstation.yaml --out kit --ranks-per-node 2 --force
}

# follow_readme HEADING [KIT]: run the commands under that heading of the kit's README.
follow_readme() {
    local commands kit=${2:-$work/kit}
    commands=$(awk -v heading="## $1" '/^## / { here = $0 == heading }
        /^```/ { code = !code; next } here && code' "$kit/README.md")
    [ -n "$commands" ] || fail "the kit's README has no commands under '$1'"
    (cd "$kit" && eval "$commands")
}

# The run in DIRECTORY had two ranks, and took the kit's tuned entry.
check_site_defaults() {
    "$root/ci/env" python - "$1/out/report.json" <<'END'
import json, sys
report = json.load(open(sys.argv[1]))
(stream,) = report["streams"].values()
assert report["ranks"] == 2, report
assert stream["effective"]["rearrange"]["io_ranks"] == 1, stream
assert stream["origins"]["rearrange"]["io_ranks"] == "site workstation, tuned: one-writer", stream
END
}

# The checkout's own build writes the same history as the run in DIRECTORY.
check_equals_native() {
    mkdir -p "$work/native"
    (cd "$work/native" && "$root/ci/env" mpiexec -n 2 heat "$root/examples/heat/strategies/history.yaml")
    "$root/ci/env" h5dump -H "$1/out/history.h5" | grep -q temperature || fail "no data in $1"
    "$root/ci/env" h5diff "$work/native/out/history.h5" "$1/out/history.h5" ||
        fail "$1/out/history.h5 differs from the native run's"
}
