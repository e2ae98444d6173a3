"""Training a network: `surfaces` invents scans, `cases` labels them, and `loop` learns."""
