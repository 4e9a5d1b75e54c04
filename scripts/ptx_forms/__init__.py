"""Generates valid and invalid PTX, and asks ptxas which is which. scripts/compare_ptxas is the command."""
