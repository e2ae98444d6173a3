"""Training a network to find wounds.

1. `surfaces` invents scans, with the `blemishes` of real people and the faults of real `scanners`.
2. `cases` labels those, or the user's own scans, as a network reads them.
3. `loop` trains a network with each of the `losses`. `learners` has the U-Net in PyTorch.
"""
