"""The `opforge` command. Modules here import only click at the top, to keep `--help` instant."""
