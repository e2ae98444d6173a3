"""Making runs in supervised workers, and keeping them in a ledger. Nothing here knows of studies.

A `Runner` names each run by a key, and looks for it in the `Ledger`. A `Sweep` hands the missing
ones to executors, where the supervisor passes each to a worker process. `make_runs` does it all.

The executors are threads, MPI ranks (`rank_pool`) or a user's own. Jobs that cannot talk to each
other make `shares` of a design.
"""
