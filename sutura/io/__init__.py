"""Reading and writing files, with one module for each format.

Read from users:

- `tables`: CSV, other delimited text and workbooks. It lists the modules of its steps.
- `toml`: study files, cases and patterns
- `surfaces`, `label_maps` and `markups`: scans, anatomy and needles, in their `frames`.
  `polygon_files` and `vtk_files` do the reading for `surfaces`.
- `run_outputs`: a curve or a field that another solver computed, with the help of `grids`

Written by Sutura:

- `results`: what a run leaves in its folder, with the help of `paraview` and `images`
- `declarations`: parameters and outputs as JSON, for ledgers and surrogates
- `spreadsheets`: tables as CSV

`folders` puts a command's files in place, and `files` has what all of them share. `loopback` runs
the web servers of the planner and of `sutura serve`.
"""
