"""AMD's formats."""
