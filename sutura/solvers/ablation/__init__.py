"""Radiofrequency ablation with a cooled needle electrode."""
