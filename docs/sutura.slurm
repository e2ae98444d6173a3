#!/usr/bin/env bash
# A study on many tasks, with MPI. Further arguments, such as --runs-only, go to `sutura study`.
#     sbatch sutura.slurm /path/to/sutura study.toml results --runs-only
# A job that is killed or requeued loses only the runs in progress. Submit it again to carry on.
#SBATCH --job-name=sutura
#SBATCH --ntasks=64
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=02:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

clone=$1
study=$2
folder=$3
shift 3

# If your site wants srun, put "srun --mpi=pmi2" in place of 'mpiexec -n "$SLURM_NTASKS"'.
exec "$clone/run" mpiexec -n "$SLURM_NTASKS" sutura study "$study" -o "$folder" "$@"
