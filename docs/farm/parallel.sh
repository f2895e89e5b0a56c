#!/bin/sh
# A shot in shards with GNU parallel. Further arguments go to parallel, such as --sshloginfile hosts --workdir .
#   sh parallel.sh 'shot.####.exr' review 'review/shot.####.png'
input=$1 chain=$2 output=$3 shards=${SHARDS:-4}
shift 3

# The device is pinned so that every host gives the same bytes. The names travel as arguments, so they stay text.
seq "$shards" | parallel "$@" \
    postfx apply {2} --chain {3} -o {4} --device cpu --resume --threads 2 --shard {1}/"$shards" \
    :::: - ::: "$input" ::: "$chain" ::: "$output"
