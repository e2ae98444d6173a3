"""Cheap stand-ins for expensive models. Arrays in, arrays out, with scikit-learn's API."""
