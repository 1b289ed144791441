"""DETR (Carion et al. 2020), which finds boxes round everyday things."""
