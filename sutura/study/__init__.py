"""From a study file to a study folder: design, runs, surrogate, analyses, report."""
