"""Reading and writing files: tables, meshes with fields, and results."""
