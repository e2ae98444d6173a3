#!/usr/bin/env bash
# A study on a Slurm cluster:   sbatch sutura.slurm /path/to/sutura study.toml results/
# This script has not been run on a real cluster. Its mpiexec line is tested on one machine.
#SBATCH --job-name=sutura
#SBATCH --ntasks=64
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=02:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

clone=$1 study=$2 folder=$3

# Build the environment beforehand, on a node with internet access:   ./run sutura models
# The clone, the study's files and this cache must be on a disk that every node sees.
export XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}

# A job that is killed or requeued loses only the runs in progress. Submit it again to carry on.
exec "$clone/run" mpiexec -n "$SLURM_NTASKS" sutura study "$study" -o "$folder"
