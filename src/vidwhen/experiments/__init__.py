"""The papers' tables and figures, each as one resumable command."""
