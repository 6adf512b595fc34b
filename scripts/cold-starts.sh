#!/usr/bin/env bash
# Starts GemmMultiThreaded many times without oxblast's disk cache, so that the threads race to
# compile in every start, and counts the failures.
#
#   scripts/cold-starts.sh                                       200 of -gpus 2 -parallel
#   scripts/cold-starts.sh 50 -gpus 2 -threads 16 -parallel
#
# The driver's own cache stays on. POCL_KERNEL_CACHE=0 or CUDA_CACHE_DISABLE=1 turns it off.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

starts=${1:-200}
[[ $starts =~ ^[1-9][0-9]*$ ]] || die "Usage: $0 [STARTS [options of GemmMultiThreaded]]"
options=("${@:2}")
((${#options[@]})) || options=(-gpus 2 -parallel)

program=$build/bin/GemmMultiThreaded
[[ -x $program ]] || die "$program is not built yet. Run scripts/demo.sh first."
use_private_caches
export OXBLAST_DISK_CACHE=0

step "$starts cold starts of GemmMultiThreaded ${options[*]}"
bad_usage=2
too_few_devices=3
failed=0
for ((start = 1; start <= starts; start++)); do
    status=0
    # A deadlock counts as a failure too.
    output=$(timeout --foreground 600 "$program" "${options[@]}" 2>&1) || status=$?
    if ((status == bad_usage || status == too_few_devices)); then
        die "$output"
    elif ((status != 0)); then
        failed=$((failed + 1))
        printf 'Start %d ended with status %d:\n%s\n' "$start" "$status" "$output"
    elif ((start % 20 == 0)); then
        echo "$start of $starts"
    fi
done
echo "$((starts - failed)) passed, $failed failed"
((failed == 0))
