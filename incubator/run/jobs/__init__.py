"""What differs between kinds of run: its inputs, its estimate and its ranking."""
