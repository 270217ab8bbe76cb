"""What every layer needs: diagnostics, positions, limits and files."""
