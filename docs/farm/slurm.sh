#!/bin/sh
# One shard of a shot for each task of a Slurm job array, which must count from 1.
#   sbatch slurm.sh 'shot.####.exr' review 'review/shot.####.png'
#SBATCH --job-name=postfx
#SBATCH --array=1-4
#SBATCH --cpus-per-task=2
#SBATCH --requeue

# The device is pinned so that every node gives the same bytes. Set SHARDS to resubmit just some tasks.
exec postfx apply "$1" --chain "$2" -o "$3" --device cpu --resume \
    --threads "$SLURM_CPUS_PER_TASK" --shard "$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}"
