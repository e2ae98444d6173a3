#!/usr/bin/env bash
# A study on a few cores of one node. After a job that has made the runs, only the analyses are left.
#     sbatch --dependency=afterok:JOB sutura-analyse.slurm /path/to/sutura study.toml results
# Further arguments, such as --seed 2, go to `sutura study`.
#SBATCH --job-name=sutura-analyse
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=4G
#SBATCH --time=01:00:00
#SBATCH --kill-on-invalid-dep=yes
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

clone=$1
study=$2
folder=$3
shift 3

exec "$clone/run" sutura study "$study" -o "$folder" -j "$SLURM_CPUS_PER_TASK" "$@"
