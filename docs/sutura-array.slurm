#!/usr/bin/env bash
# A study's runs in shares, one to each task of a job array. It needs no MPI.
#     sbatch --array=1-16 sutura-array.slurm /path/to/sutura study.toml results 16
# The last argument is the number of shares. Keep it the same if you submit only some of them
# again, as with --array=3,7. Further arguments, such as --seed 2, go to `sutura study`.
#SBATCH --job-name=sutura-share
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=2G
#SBATCH --time=02:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

clone=$1
study=$2
folder=$3
shares=$4
shift 4

exec "$clone/run" sutura study "$study" -o "$folder" -j "$SLURM_CPUS_PER_TASK" \
  --share "$SLURM_ARRAY_TASK_ID/$shares" "$@"
