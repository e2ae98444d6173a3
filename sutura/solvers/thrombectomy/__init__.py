"""Stent-retriever thrombectomy: a foam clot, a rigid vessel and a lattice of struts."""
