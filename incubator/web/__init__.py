"""The workspace: pages for deciding, on the functions that the commands use."""
