"""Shapes and meshes, with no physics. Lengths are in millimetres."""
