"""The networks that localize. Each file is one backbone."""
